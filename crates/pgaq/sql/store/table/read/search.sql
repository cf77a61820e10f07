-- The next rows of a lane that a search finds. If it stops before the lane's end, for having found
-- enough or run out of time, a last row has only the place that it reached.
create or replace function pgaq_store.search(q pgaq_private.queues, the_lane int, f pgaq_private.search, only_died_in int)
returns table (place numeric, hit pgaq_private.inspection) language plpgsql as $$
declare
  candidates refcursor;
  d record;
  hits int := 0;
begin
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
      select s.*, s.xmax as mark from pgaq_store.deliveries s where s.lane = the_lane and s.pos > f.after order by s.pos;
  end if;

  loop
    fetch candidates into d;
    exit when not found;
    if (f.correlation is null or d.correlation like f.correlation)
      and (d.mark <> '0' or case f.state
        when 'waiting' then d.due > now() or d.gated when 'in flight' then d.leased_until > now()
        when 'ready' then d.due is null or d.due <= clock_timestamp() else true end)
      and (d.shared or pgaq_private.mentions(f.needle, d.payload, d.bytes, d.headers, d.correlation, d.key))
      and (only_died_in is null or pgaq_private.died_as(f, d.died_in, d.death, d.id))
    then
      select * into hit from pgaq_store.inspect(q, the_lane, nummultirange(numrange(d.pos, d.pos + 1)), null, 1);
      hit.state := case
        when only_died_in is not null and found then 'dead'
        when hit.state = 'leased' or (hit.state = 'ready' and d.mark = any(f.running)) then 'in flight'
        else hit.state end;
      if (hit.state = f.state or (f.state is null and (hit.state <> 'dead' or f.id is not null)))
        and (not d.shared or pgaq_private.mentions(f.needle, (hit.message).payload, (hit.message).bytes, (hit.message).headers, d.correlation, d.key))
      then
        if only_died_in is not null then  -- seen from the queue that it died in, it still comes from its previous hop
          hit.message.original_queue := d.original_queue;
        end if;
        place := d.pos;
        hits := hits + 1;
        return next;
      end if;
    end if;
    if f.id is null and (hits > f.max_rows or clock_timestamp() > f.deadline) then
      return query select d.pos::numeric, null::pgaq_private.inspection;
      exit;
    end if;
  end loop;
  close candidates;
end $$;
