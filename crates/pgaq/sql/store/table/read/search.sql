-- The next rows of a lane that a search finds. If it stops before the lane's end, for having found
-- enough or run out of time, a last row has no hit, but the place that it reached and how many rows
-- it has looked at.
--
-- With `only_died_in`, q is an exception queue, and the search is for that queue's dead letters.
create or replace function pgaq_store.search(
  q pgaq_private.queues, the_lane int, f pgaq_private.search, only_died_in int
) returns table (place numeric, hit pgaq_private.inspection, looked_at int) language plpgsql as $$
declare
  clock constant timestamptz := clock_timestamp();
  consumer constant text :=
    (select c.name from pgaq_private.consumers_of(q) c where c.lane = abs(the_lane));
  candidates refcursor;
  d record;
  reached numeric;
  hits int := 0;
begin
  looked_at := 0;

  -- 1. Read the lane in dequeue order, by the index that narrows it most.
  if f.id is not null then
    open candidates for
      select s.*, s.xmax as mark from pgaq_store.deliveries s
      where s.ctid = any(array(select x.tid from pgaq_store.find(q, the_lane, array[f.id]) x))
        and (only_died_in is null or s.died_in = only_died_in);
  elsif only_died_in is not null then
    open candidates for
      select s.*, s.xmax as mark from pgaq_store.deliveries s
      where s.track = the_lane and s.died_in = only_died_in and s.pos > f.after order by s.pos;
  elsif pgaq_private.is_literal(f.correlation) then
    open candidates for
      select s.*, s.xmax as mark from pgaq_store.deliveries s
      where s.track = the_lane and s.correlation = f.correlation and s.pos > f.after order by s.pos;
  else
    open candidates for
      select s.*, s.xmax as mark from pgaq_store.deliveries s
      where s.lane = the_lane and s.pos > f.after order by s.pos;
  end if;

  loop
    fetch candidates into d;
    exit when not found;

    -- 2. Stop early, but only between two positions: in an exception queue, the dead letters of
    -- one message's consumers share theirs. One hit more than a page shows that there is more.
    if f.id is null and d.pos > reached and (hits > f.max_rows or clock_timestamp() > f.deadline)
    then
      return query select reached, null::pgaq_private.inspection, looked_at;
      exit;
    end if;
    reached := d.pos;
    looked_at := looked_at + 1;
    continue when d.pos = place;

    -- 3. Inspecting a row is costly, so the filters that the row itself can answer come first.
    if d.shared and f.needle is not null then
      select b.payload, b.bytes, b.headers into d.payload, d.bytes, d.headers
      from pgaq_store.bodies b where b.id = d.id;
    end if;
    continue when (
      (only_died_in is null or pgaq_private.died_as(f, d.died_in, d.id, d.death))
      and pgaq_private.reads_as(f, coalesce(d.died_in, q.id),
        coalesce((d.death).consumer, consumer), d.failures > 0 or d.died_in is not null,
        d.id, d.original_id, d.correlation, d.key, d.payload, d.bytes, d.headers)
      and pgaq_store.may_be_in_state(f.state, d.mark, d.due, d.leased_until, d.id, d.gated, clock)
    ) is not true;

    -- 4. Inspect all the rows at its position, which answers the other filters.
    place := d.pos;
    for hit in
      select * from pgaq_store.inspect(q, the_lane, nummultirange(numrange(d.pos, d.pos + 1)),
        null, null, only_died_in => only_died_in) i
      where only_died_in is null or pgaq_private.is_sought_dead(f, i.died_in, i.message, i.death)
    loop
      if only_died_in is not null then
        -- Seen from the queue that it died in, it is dead, and still comes from its previous hop.
        hit.state := 'dead';
        hit.message.original_queue := d.original_queue;
      elsif hit.state = 'leased' then
        hit.state := 'in flight';
      end if;
      if hit.state = f.state or (f.state is null and (hit.state <> 'dead' or f.id is not null)) then
        hits := hits + 1;
        return next;
      end if;
    end loop;
  end loop;
  close candidates;
end $$;

-- False only if a row's own columns show that it is not in the wanted state. A mark can mean an
-- attempt under way, a wait for a retry or death, so a marked row may be in any.
create or replace function pgaq_store.may_be_in_state(
  wanted text, mark xid, due timestamptz, leased_until timestamptz,
  id bigint, gated boolean, clock timestamptz
) returns boolean language sql stable as $$
  select wanted is null or wanted in ('processed', 'dead') or pgaq_private.is_marked(mark)
    or wanted = pgaq_private.state_of(
      is_retained => false,
      is_in_flight => pgaq_private.is_leased(leased_until, clock),
      cause_of_death => null,
      due => due, id => id, gated => gated, clock => clock)
$$;
