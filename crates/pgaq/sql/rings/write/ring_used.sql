-- How full a ring is. Counting the slowest reader's unread positions is nearly right, but some of
-- them may be abandoned, and finding those means reading the segments' indexes. So that is done
-- only when the answer matters, and what was found is stored as a *survey*: up to `surveyed`, an
-- unread position holds a committed message unless it is abandoned (the column `burnt`).

-- A backlog of this many positions is surveyed as it grows, so that no one survey takes long.
create or replace function pgaq_private.longest_survey()
returns int language sql immutable as $$
  select 65536
$$;

-- How many positions up to `last` the slowest reader has yet to read, those of open writers
-- included. `claimed` is the first position that the caller has taken and not yet filled.
create or replace function pgaq_private.ring_used(
  r pgaq_private.rings, last bigint, claimed bigint default null
) returns bigint language plpgsql as $$
declare
  places constant int8multirange[] := array(
    select unread * pgaq_private.span(null, last) from pgaq_private.ring_readers_of(r));
  at_most constant bigint := (
    select coalesce(max(pgaq_private.position_count(place)), 0) from unnest(places) place);
  abandoned int8multirange;
begin
  if at_most < least(pgaq_private.ring_warning_level(r), pgaq_private.longest_survey()) then
    return at_most;
  end if;
  abandoned := pgaq_private.survey_ring(r, claimed);
  return (select max(pgaq_private.position_count(place - abandoned)) from unnest(places) place);
end $$;

create or replace function pgaq_private.last_ring_survey(
  r pgaq_private.rings, out surveyed bigint, out abandoned int8multirange
) language plpgsql stable as $$
begin
  select s.surveyed, s.burnt into surveyed, abandoned from pgaq_private.ring_surveys s
  where s.ring_id = r.id order by s.surveyed desc limit 1;
  surveyed := coalesce(surveyed, 0);
  abandoned := coalesce(abandoned, '{}');
end $$;

-- The abandoned positions that readers have yet to pass.
create or replace function pgaq_private.survey_ring(
  r pgaq_private.rings, claimed bigint default null
) returns int8multirange language plpgsql as $$
declare
  -- Each stored survey leaves a dead row, so one is stored only after this many more positions.
  worth_storing constant bigint := least(greatest(r.capacity / 64, 256), 8192);
  known record;
  finished bigint;
  abandoned int8multirange;
begin
  -- 1. An old snapshot cannot tell an abandoned position from a late commit.
  select * into known from pgaq_private.last_ring_survey(r);
  if not pgaq_private.reads_committed() then
    return known.abandoned;
  end if;

  -- 2. Look at what has been written since the last survey.
  finished := least(pgaq_private.ring_finished_up_to(r), claimed - 1);
  select known.abandoned * wanted
    + (fresh - pgaq_private.ring_stored(r, fresh, null, if_unknown => false))
  into abandoned
  from pgaq_private.ring_wanted(r) wanted,
    lateral (select wanted * pgaq_private.span(known.surveyed + 1, finished)) since (fresh);

  -- 3. Store it, unless another transaction is storing one.
  if finished - known.surveyed >= worth_storing
    and pg_try_advisory_xact_lock(pgaq_private.lock_class('ring_survey'), r.id)
  then
    delete from pgaq_private.ring_surveys where ring_id = r.id and surveyed >= known.surveyed;
    insert into pgaq_private.ring_surveys values (r.id, finished, abandoned);
  end if;
  return abandoned;
end $$;
