-- The dequeue order, by priority and then id, as one number that ranges can span. Every bigint is
-- less than 1e19, so priorities cannot overlap. At priority 0 the position is the id.
-- A fair queue has other positions; see turn.sql.
create or replace function pgaq_private.position(priority int, id bigint)
returns numeric language sql immutable as $$
  select case priority when 0 then id::numeric else priority * 1e19 + id end
$$;

create or replace function pgaq_private.all_positions()
returns nummultirange language sql immutable as $$
  select '{[-1e30,1e42)}'::nummultirange
$$;

-- The id of the message at this position. The remainder of a negative position is negative.
create or replace function pgaq_private.id_at(pos numeric)
returns bigint language sql immutable as $$
  select ((pos % 1e19 + 1e19) % 1e19)::bigint
$$;

create or replace function pgaq_private.priority_at(pos numeric)
returns int language sql immutable as $$
  select case
    when pgaq_private.has_turn(pos) then div(pos, 1e32) - 2147483649
    else div(pos + 1e30, 1e19) - 1e11
  end::int
$$;

-- The bound of a range need not be a position that a row could have. This is the nearest below.
create or replace function pgaq_private.possible_position(pos numeric)
returns numeric language sql immutable as $$
  select pos - greatest(0, (pos % 1e19 + 1e19) % 1e19 - 9223372036854775807)
$$;

-- The positions from `first` to `last`, both included. Null is no bound.
create or replace function pgaq_private.from_to(first numeric, last numeric)
returns nummultirange language sql immutable as $$
  select nummultirange(numrange(first, last + 1))
$$;
