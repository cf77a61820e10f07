-- The dequeue order, by priority and then id, as one number that ranges can span. Every bigint is
-- less than 1e19, so priorities cannot overlap. At priority 0 the position is the id.
create or replace function pgaq_private.position(priority int, id bigint)
returns numeric language sql immutable as $$
  select case priority when 0 then id::numeric else priority * 1e19 + id end
$$;

create or replace function pgaq_private.all_positions()
returns nummultirange language sql immutable as $$
  select '{[-1e30,1e30)}'::nummultirange
$$;

-- The id of the message at this position. The remainder of a negative position is negative.
create or replace function pgaq_private.id_at(pos numeric)
returns bigint language sql immutable as $$
  select ((pos % 1e19 + 1e19) % 1e19)::bigint
$$;

create or replace function pgaq_private.priority_at(pos numeric)
returns int language sql immutable as $$
  select (div(pos + 1e30, 1e19) - 1e11)::int
$$;

create or replace function pgaq_private.last_position(priority int)
returns numeric language sql immutable as $$
  select pgaq_private.position(priority, 9223372036854775807)
$$;

-- The positions from `first` to `last`, both included. Null is no bound.
create or replace function pgaq_private.from_to(first numeric, last numeric)
returns nummultirange language sql immutable as $$
  select nummultirange(numrange(first, last + 1))
$$;
