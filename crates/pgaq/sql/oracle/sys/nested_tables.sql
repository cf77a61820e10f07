-- Nested tables and varrays, which are arrays from 1 with no gaps. PostgreSQL gives null for a
-- subscript that is out of range, and lets an assignment to one grow the array. Oracle raises.

create or replace function sys.subscript(index int, count int)
returns int language plpgsql as $$
begin
  return case
    when index between 1 and count then index
    when count is null then pgaq_oracle.fail_in_plsql(6531, 'Reference to uninitialized collection')
    when index is null then pgaq_oracle.fail_in_plsql(6502, 'NULL index table key value')
    when index < 1 then pgaq_oracle.fail_in_plsql(6532, 'Subscript outside of limit')
    else pgaq_oracle.fail_in_plsql(6533, 'Subscript beyond count')
  end;
end $$;

create or replace function sys.element(list anyarray, index int)
returns anyelement language plpgsql as $$
begin
  return list[sys.subscript(index, cardinality(list))];
end $$;

create or replace function sys.size(list anyarray)
returns int language sql as $$
  select coalesce(cardinality(list), sys.subscript(1, null))
$$;

create or replace function sys.has_key(list anyarray, index int)
returns boolean language sql immutable as $$
  select (index between 1 and cardinality(list)) is true
$$;

create or replace function sys.first_key(list anyarray)
returns int language sql immutable as 'select array_lower(list, 1)';

create or replace function sys.last_key(list anyarray)
returns int language sql immutable as 'select array_upper(list, 1)';

create or replace function sys.next_key(list anyarray, index int)
returns int language sql immutable as $$
  select case when index < array_upper(list, 1) then greatest(index + 1, 1) end
$$;

create or replace function sys.prior_key(list anyarray, index int)
returns int language sql immutable as $$
  select case when index > array_lower(list, 1) then least(index - 1, cardinality(list)) end
$$;

-- With `count` more elements, which are null or copies of the one at `model`.
create or replace function sys.extended(list anyarray, count int, model int, most int)
returns anyarray language plpgsql as $$
declare
  longer alias for $0;
begin
  if sys.size(list) + count > most then
    perform sys.subscript(0, most);
  end if;
  longer := list;
  for index in cardinality(list) + 1 .. cardinality(list) + coalesce(count, 0) loop
    longer[index] := case when model is not null then sys.element(list, model) end;
  end loop;
  return longer;
end $$;

create or replace function sys.trimmed(list anyarray, count int)
returns anyarray language sql as $$
  select case when count > 0 then trim_array(list, sys.subscript(count, cardinality(list)))
    else list end
$$;

-- AQ's lists of agents are arrays too, but start anywhere, and a null in one is a gap.

create or replace function sys.present_element(list anyarray, index int)
returns anyelement language plpgsql as $$
begin
  if list[index] is not distinct from null then
    perform pgaq_oracle.fail_in_plsql(1403, 'no data found');
  end if;
  return list[index];
end $$;

create or replace function sys.next_present(list anyarray, index int)
returns int language sql immutable as $$
  select min(i) from generate_subscripts(list, 1) i
  where i > index and list[i] is distinct from null
$$;

create or replace function sys.prior_present(list anyarray, index int)
returns int language sql immutable as $$
  select max(i) from generate_subscripts(list, 1) i
  where i < index and list[i] is distinct from null
$$;
