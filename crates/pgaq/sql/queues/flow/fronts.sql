-- Where the search for the front of a fair lane starts; see store/table/turns/find_front.sql. It is
-- a hint. A wrong one costs some fairness until the next is saved, and loses no message.

create or replace function pgaq_private.saved_front(lane int, priority int)
returns numeric language plpgsql stable as $$
begin
  return coalesce(
    (select f.pos from pgaq_private.fronts f
     where f.lane = saved_front.lane and f.priority = saved_front.priority
     order by f.made_at desc limit 1),
    lower(pgaq_private.turns_of(priority)));
end $$;

create or replace function pgaq_private.save_front(lane int, pos numeric)
returns void language plpgsql as $$
declare
  -- Earlier rows are deleted once in about this many calls.
  sweep_every constant int := 32;
  the_priority constant int := pgaq_private.priority_at(pos);
begin
  if random() * sweep_every < 1 then
    perform pgaq_private.forget_fronts(lane, the_priority);
  end if;
  insert into pgaq_private.fronts (lane, priority, pos) values (lane, the_priority, pos);
end $$;

create or replace function pgaq_private.forget_fronts(lane int, priority int)
returns void language plpgsql as $$
begin
  delete from pgaq_private.fronts where ctid = any(array(
    select f.ctid from pgaq_private.fronts f
    where f.lane = forget_fronts.lane and f.priority = forget_fronts.priority
    for update skip locked));
exception when serialization_failure then
  return;  -- Another has deleted them since this snapshot.
end $$;
