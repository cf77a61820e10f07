create or replace view pgaq.jms_subscriptions with (security_barrier) as
select s.name::text collate "default", s.client_id::text collate "default",
  q.name::text collate "default" as queue, c.name::text collate "default" as consumer,
  s.shared, s.selector, s.no_local
from pgaq_private.jms_subscriptions s
  join pgaq_private.consumers c on c.id = s.consumer_id
  join pgaq_private.queues q on q.id = c.queue_id
where pgaq.has_queue_privilege(q.name, 'any');

comment on view pgaq.jms_subscriptions is $doc$
The durable subscriptions that JMS has made on the queues on which the caller has a right.

`name` and `client_id` are what JMS knows it by, and `consumer` is its name in `subscribers`.
$doc$;
