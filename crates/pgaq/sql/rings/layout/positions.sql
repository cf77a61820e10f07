-- Sets of positions are multiranges. This one runs from `low` to `high`, both included; null is no bound.
create or replace function pgaq_private.span(low bigint, high bigint) returns int8multirange
language sql immutable as $$
  select case when low > high then '{}'::int8multirange else int8multirange(int8range(low, high + 1)) end
$$;

create or replace function pgaq_private.size_of(positions int8multirange) returns bigint
language plpgsql immutable as $$
begin
  if positions = int8multirange(range_merge(positions)) then
    return coalesce(upper(positions) - lower(positions), 0);
  end if;
  return (select coalesce(sum(upper(r) - lower(r)), 0) from unnest(positions) r);
end $$;

create or replace function pgaq_private.set_of(positions bigint[]) returns int8multirange
language plpgsql immutable as $$
begin
  return (select coalesce(range_agg(int8range(p, p + 1)), '{}') from unnest(positions) p);
end $$;

create or replace function pgaq_private.ring_head(r pgaq_private.rings) returns bigint
language sql as $$ select coalesce(pg_sequence_last_value(r.head), 0) $$;

-- How far back a reader can be sent. Nothing from here on is ever recycled.
create or replace function pgaq_private.ring_oldest(r pgaq_private.rings, head bigint) returns bigint
language sql immutable as $$ select greatest(r.first_position, head - r.capacity + 1) $$;

create or replace function pgaq_private.ring_wraps(r pgaq_private.rings, head bigint) returns bigint
language sql immutable as $$ select r.earlier_wraps + (head - r.resized_at) / r.capacity $$;
