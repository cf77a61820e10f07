create or replace function pgaq.disable_propagation_schedule(queue text, link text default null, to_queue text default null, to_consumer text default null)
returns boolean language sql security definer set search_path = pg_catalog, pg_temp as $$
  select pgaq_private.switch_schedule(queue, link, to_queue, to_consumer, false)
$$;
comment on function pgaq.disable_propagation_schedule is 'Stops a schedule''s routes; false if it was disabled already';
