-- The queues in which the daemon keeps house in one pass, among those that its login may manage.
--
-- An empty queue needs nothing but a new floor now and then. So only a sample of those is given,
-- and thousands of them do not keep the daemon from the rest.
create or replace function pgaq_gate.queues_to_keep()
returns setof text language plpgsql security definer set search_path = pg_catalog, pg_temp as $$
declare
  sample_size constant int := 100;
begin
  return query
    with managed as materialized (
      -- Rings have no lanes to look at, and exception queues do their tables' chores.
      select name::text collate "default",
        kind <> 'queue' or id in (select pgaq_private.occupied_queues()) as has_chores
      from pgaq_private.queues where pgaq_private.may(rights, 'manage')
    )
    select name from managed where has_chores
    union all
    (select name from managed where not has_chores order by random() limit sample_size);
end $$;
