create or replace view pgaq.subscribers with (security_barrier) as
select q.name::text collate "default" as queue, c.name::text collate "default",
  c.address, c.rule, c.transformation, c.created_at, c.subscribed,
  (select max(p.until) from pgaq_private.pauses p
   where p.queue_id = q.id and coalesce(p.consumer_id, c.id) = c.id and c.address is null
     and p.until > statement_timestamp()
  ) as paused_until
from pgaq_private.consumers c join pgaq_private.queues q on q.id = c.queue_id
where pgaq.has_queue_privilege(q.name, 'any');

comment on view pgaq.subscribers is $doc$
The named consumers of the queues on which the caller has a right.

A route has an `address`. A name that was only met in a list of recipients is not `subscribed`, and
gets only the messages that name it. `paused_until` is the end of its own pause or its queue's.
$doc$;
