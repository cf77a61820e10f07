create or replace function pgaq.enable_propagation_schedule(queue text, link text default null, to_queue text default null, to_consumer text default null)
returns boolean language sql security definer set search_path = pg_catalog, pg_temp as $$
  select pgaq_private.switch_schedule(queue, link, to_queue, to_consumer, true)
$$;
comment on function pgaq.enable_propagation_schedule is 'Lets a schedule''s routes run again; false if they could already';
