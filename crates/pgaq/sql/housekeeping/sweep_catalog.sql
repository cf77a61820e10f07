-- Deletes some of what the catalog still says about messages, lanes and daemons that are gone. It
-- says how many records of messages went. Every step is bounded, and waits for no lock.
create or replace function pgaq_private.sweep_catalog()
returns bigint language plpgsql set enable_seqscan = off set jit = off as $$
declare
  max_announcements constant int := 10000;
begin
  delete from pgaq_private.daemons where ctid = any(array(
    select ctid from pgaq_private.daemons where seen_at < now() - interval '1 day'
    for update skip locked));
  perform pgaq_private.sweep_floors();
  perform pgaq_private.sweep_key_wakeups();
  perform pgaq_private.sweep_places_and_turns();
  perform pgaq_private.sweep_announcements(max_announcements);
  perform pgaq_private.place_parents();
  perform pgaq_private.sweep_history();
  return pgaq_private.sweep_dedup_keys()
    + pgaq_private.sweep_unique_keys()
    + pgaq_private.sweep_addressed()
    + pgaq_private.sweep_errors()
    + pgaq_private.sweep_temporaries()
    + pgaq_private.sweep_dependencies();
end $$;

-- How many rows a step looks at, where it must ask about each whether it is still needed.
create or replace function pgaq_private.sweep_size()
returns int language sql immutable as $$
  select 1000
$$;

-- Where such a step starts. Rows that live on must not hide the rest, so it is somewhere else each
-- time, but mostly near the oldest.
create or replace function pgaq_private.sweep_start(first bigint, last bigint)
returns bigint language sql as $$
  select first + floor(random() ^ 4 * (last - first))::bigint
$$;
