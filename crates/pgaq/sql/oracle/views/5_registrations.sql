-- The callbacks that dbms_aq.register made, which are known by their context.
create or replace view sys.all_subscr_registrations as
select c.id as reg_id,
  concat(c.context ->> 'queue_name', ':"' || (c.context ->> 'consumer_name') || '"')
    as subscription_name,
  c.context ->> 'callback' as location_name,
  (c.context ->> 'context')::bytea as user_context,
  'AQ'::text as namespace,
  case when c.last_error is null then 'ENABLED' else 'DISABLED' end as state
from pgaq.callbacks c
where c.context ? 'queue_name' and c.mode = 'notify';
