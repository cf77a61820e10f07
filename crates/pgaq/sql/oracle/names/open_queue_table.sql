-- The queue table that an Oracle name means, if the caller may see it, with what it says of its
-- queues. For one that was made natively, that is pgaq's defaults.
create or replace function pgaq_oracle.open_queue_table(
  written text,
  out name text, out payload_type regtype, out by_priority boolean, out multiple_consumers boolean,
  out grouped boolean
) language plpgsql stable security definer set search_path = pg_catalog, pg_temp as $$
declare
  parts constant text[] := pgaq_oracle.name_parts(written);
begin
  select t.name, t.payload_type, coalesce(recorded.sort_list like 'PRIORITY%', true),
    recorded.multiple_consumers is true, recorded.grouped is true
  into name, payload_type, by_priority, multiple_consumers, grouped
  from pgaq_private.queue_tables t
    left join pgaq_oracle.queue_tables recorded on recorded.table_id = t.id
  where t.name = parts[2]
    and (recorded.owner = parts[1]) is not false
    and t.name in (select visible.name from pgaq.queue_tables visible);
  if not found then
    perform pgaq_oracle.fail(24002, format('queue table %s does not exist', written),
      'all_queue_tables lists them.');
  end if;
end $$;
