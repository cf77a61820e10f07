-- A name is *written* as an Oracle program gives it, *native* as pgaq has it, and *shown* as
-- Oracle's views would list it.

-- Oracle folds to upper case and pgaq's names are by custom lower case, so ORDERS_Q, orders_q and
-- "ORDERS_Q" are all orders_q. Any other quoted name is taken as it is.
create or replace function pgaq_oracle.fold(identifier text)
returns text language sql immutable as $$
  select case
    when left(identifier, 1) <> '"' then lower(identifier)
    when identifier = upper(identifier) then lower(btrim(identifier, '"'))
    else btrim(identifier, '"')
  end
$$;

create or replace function pgaq_oracle.shown(name text)
returns text language sql immutable as $$
  select case when name = lower(name) then upper(name) else name end
$$;

-- Whether lower case is all that a queue's name needs to become native.
create or replace function pgaq_oracle.is_simple_name(written text)
returns boolean language sql immutable as $$
  select translate(written, '."$@ ', '') = written
$$;

-- The two parts of `[schema.]name`, folded. The first is null if there is no schema.
create or replace function pgaq_oracle.name_parts(written text)
returns text[] language plpgsql immutable as $$
declare
  parts text[] := string_to_array(lower(written), '.');
begin
  -- Every enqueue to `schema.queue` comes here, and this is far faster than the pattern.
  if cardinality(parts) = 2 and '' <> all(parts) and translate(written, '"@ ', '') = written then
    return parts;
  end if;
  parts := regexp_match(btrim(written), e'^(?:("[^"]+"|[^".@]+)\\.)?("[^"]+"|[^".@]+)$');
  if parts is null then
    raise exception '"%" is not a name', pgaq_oracle.excerpt(written)
      using errcode = 'AQ006', hint = 'Write name or schema.name, '
        'with double quotes around a part that has a dot or must keep its case.';
  end if;
  return array[pgaq_oracle.fold(parts[1]), pgaq_oracle.fold(parts[2])];
end $$;

-- A name without its schema, folded.
create or replace function pgaq_oracle.bare_name(written text)
returns text language sql immutable as $$
  select (pgaq_oracle.name_parts(written))[2]
$$;

-- A queue table's own exception queue is AQ$_T_E in Oracle, and t_exceptions in pgaq. The next
-- three functions translate that name, and leave other queues' names alone.
create or replace function pgaq_oracle.native_bare_name(folded text)
returns text language sql immutable as $$
  select case
    when strpos(folded, '$') = 0 then folded
    else regexp_replace(folded, e'^aq\\$_(.+)_e$', e'\\1_exceptions', 'i')
  end
$$;

create or replace function pgaq_oracle.native_queue_name(written text)
returns text language sql immutable as $$
  select pgaq_oracle.native_bare_name(pgaq_oracle.bare_name(written))
$$;

create or replace function pgaq_oracle.shown_queue_name(name text, queue_table text)
returns text language sql immutable as $$
  select case name
    when queue_table || '_exceptions' then 'AQ$_' || pgaq_oracle.shown(queue_table) || '_E'
    else pgaq_oracle.shown(name)
  end
$$;
