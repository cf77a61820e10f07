create or replace function pgaq_private.last_ring_survey(r pgaq_private.rings, out surveyed bigint, out burnt int8multirange)
language plpgsql stable as $$
begin
  select s.surveyed, s.burnt into surveyed, burnt from pgaq_private.ring_surveys s where s.ring_id = r.id order by s.surveyed desc limit 1;
  surveyed := coalesce(surveyed, 0);
  burnt := coalesce(burnt, '{}');
end $$;

-- The positions that some reader has not read.
create or replace function pgaq_private.ring_wanted(r pgaq_private.rings) returns int8multirange
language plpgsql stable as $$
begin
  return (select coalesce(range_agg(w), '{}') from pgaq_private.ring_readers_of(r) reader, unnest(reader.unread) w);
end $$;

-- The burnt positions that readers have yet to pass. What it finds is stored now and then, so that
-- nobody has to count a whole ring to learn whether it is full. `claimed` is the first position that
-- the caller has taken and not yet filled.
create or replace function pgaq_private.ring_survey(r pgaq_private.rings, claimed bigint default null) returns int8multirange
language plpgsql as $$
declare
  known record;
  horizon bigint;
  all_burnt int8multirange;
begin
  select * into known from pgaq_private.last_ring_survey(r);
  if not pgaq_private.reads_committed() then
    return known.burnt;
  end if;
  horizon := least(pgaq_private.ring_horizon(r), claimed - 1);
  select known.burnt * w + (fresh - pgaq_private.ring_stored(r, fresh, null, if_unknown => false)) into all_burnt
  from pgaq_private.ring_wanted(r) w, lateral (select w * pgaq_private.span(known.surveyed + 1, horizon)) f (fresh);

  if horizon - known.surveyed >= least(greatest(r.capacity / 64, 256), 8192) and pg_try_advisory_xact_lock(pgaq_private.lock_class('ring_survey'), r.id) then
    delete from pgaq_private.ring_surveys where ring_id = r.id and surveyed >= known.surveyed;
    insert into pgaq_private.ring_surveys values (r.id, horizon, all_burnt);
  end if;
  return all_burnt;
end $$;
