-- Since when a consumer could have taken any of these ready rows, or `oldest` if that is earlier.
-- Time that a message has spent behind its key or waiting for a parent does not count.
create or replace function pgaq_store.oldest_in_turn(
  the_lane int, tids tid[], oldest timestamptz, clock timestamptz
) returns timestamptz language plpgsql as $$
declare
  all_ids constant int8multirange := int8multirange(int8range(0, pgaq_private.last_possible_id()));
  m record;
begin
  -- A row's own time can only be too early, so with the oldest first, few need a closer look.
  for m in
    with candidates as (
      select id, case when gated then key end as key, leased_until,
        coalesce(due, enqueued_at) as since
      from pgaq_store.deliveries where ctid = any(tids))
    select id, key, since from candidates where key is null
    union all
    (select distinct on (key) id, key, since from candidates where key is not null
     order by key, leased_until is null, id)
    order by since
  loop
    exit when m.since >= oldest;
    continue when m.key is not null
      and m.id <> (select head.id from pgaq_store.key_head(the_lane, m.key, all_ids, clock) head);
    oldest := least(oldest, greatest(m.since, pgaq_private.end_of_waits(the_lane, m.id, m.key)));
  end loop;
  return oldest;
end $$;
