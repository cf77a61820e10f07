-- What is asked of the far end of a link: the payload shape of each queue that the caller may use,
-- by the queue's name.
create or replace function pgaq_gate.queue_shapes()
returns jsonb language sql stable security definer set search_path = pg_catalog, pg_temp as $$
  select pgaq_gate.legible(coalesce(jsonb_object_agg(name, pgaq_private.shape(payload_type)), '{}'))
  from pgaq_private.queues
  where pgaq_private.may(rights, 'any')
$$;
