-- Planning a statement costs more than running it, so the frequent ones are static. Each ring has a
-- function pgaq_store.rN_NAME for each of these, with a branch for each segment, and
-- pgaq_private.ring_NAME leads there. All of this runs under pgaq_private.lock_catalog.
create or replace function pgaq_private.ring_functions()
returns table (name text, parameters text, arguments text, result text, volatility text) language sql immutable as $$
  values
    ('write_one', 'payload jsonb, bytes bytea, correlation text, headers jsonb, id bigint, wait interval',
      'payload, bytes, correlation, headers, id, wait', 'bigint', 'volatile'),
    ('read_segment', 'segment int, piece int8multirange, lane int, size int, only_id bigint, pattern text',
      'segment, piece, lane, size, only_id, pattern', 'pgaq.message[]', 'stable'),
    ('read_journal', 'reader pgaq_private.ring_readers', 'reader', 'pgaq_private.ring_readers', 'stable'),
    ('write_journal', 'reader pgaq_private.ring_readers', 'reader', 'pgaq_private.ring_readers', 'volatile')
$$;

-- A statement for each segment, chosen by `selector`. In `statement`, %1$s is the segment.
create or replace function pgaq_private.by_segment(selector text, statement text) returns text
language sql immutable as $$
  select 'if ' || string_agg(format('%s = %s then %s', selector, s, format(statement, s)), e'\n  elsif ' order by s) || e'\n  end if;'
  from generate_series(0, 5) s
$$;

-- Gives null for anything unusual, which pgaq_private.ring_put then sees to. Racing writers can take
-- positions that do not fit yet. In a small ring those who wait must not; see pgaq_private.ring_claim.
create or replace function pgaq_private.ring_write_one_body(r pgaq_private.rings) returns text
language sql stable as $$
  select format($body$
declare
  segment_size bigint;
  allowance bigint;
  head bigint;
  pos bigint;
  segment int;
begin
  if not (pgaq_private.reads_committed() and pg_try_advisory_xact_lock_shared(pgaq_private.lock_class('ring'), %1$s)) then
    return null;
  end if;
  select r.segment_size, pg_sequence_last_value(%2$L), pg_sequence_last_value(%3$L) into segment_size, allowance, head
  from pgaq_private.rings r
  where r.id = %1$s and pgaq_private.ring_bytes(payload, bytes, headers, correlation) <= r.max_message_bytes
    and (wait is null or r.capacity > 1000);
  pos := case when head < allowance and pgaq_private.announce_writer(%1$s, head) then nextval(%3$L) end;
  if (pos <= allowance) is not true then
    if pos is null then
      return null;
    end if;
    perform pgaq_private.ring_make_room(r, array[pos], 1, clock_timestamp() + wait) from pgaq_private.rings r where r.id = %1$s;
  end if;
  id := coalesce(id, nextval('pgaq_private.message_ids'));
  segment := case when pgaq_private.ring_segment_is_open(%1$s, pgaq_private.ring_segment(segment_size, pos))
    then pgaq_private.ring_segment(segment_size, pos) end;
  %4$s
  if segment is null then
    insert into %5$s values %6$s;
  end if;
  return id;
end $body$, r.id, r.allowance, r.head,
    case when r.alternate_tablespace is null then main else format($sides$
  if pg_sequence_last_value(%L) = 0 then
    begin
      %s
      if segment is not null then
        return id;
      end if;
    exception when disk_full then
      perform pgaq_private.ring_overflows(r, sqlerrm) from pgaq_private.rings r where r.id = %s;
    end;
  end if;
  %s$sides$, r.switched, main, r.id, alternate) end,
    pgaq_private.ring_table(r.id, 'spill'), entry)
  from (values ('(pos, id, clock_timestamp(), payload, bytes, headers, correlation)')) e (entry), lateral (
    select pgaq_private.by_segment('segment', format('insert into %s_%%1$s values %s;', pgaq_private.ring_table(r.id, 'main'), entry)),
      pgaq_private.by_segment('segment', format('insert into %s_%%1$s values %s;', pgaq_private.ring_table(r.id, 'alternate'), entry))
  ) inserts (main, alternate)
$$;

-- A null segment is one that is being emptied, and so only the spill table is read.
create or replace function pgaq_private.ring_read_segment_body(r pgaq_private.rings) returns text
language sql stable as $$
  select format(e'declare\n  fetched pgaq.message[];\nbegin\n  case\n%s\n  end case;\n  return fetched;\nend', string_agg(format($branch$
  when segment is not distinct from %s then fetched := array(
    select row(e.id, e.payload, 1, 0, e.correlation, e.headers, e.enqueued_at, e.original_id, e.original_queue,
      null, e.bytes, null, null, null, null, e.pos::text)::pgaq.message
    from unnest(piece) w, lateral (
      select * from %s e
      where pos >= lower(w) and pos < upper(w) and (only_for is null or only_for = lane)
        and (only_id is null or id = only_id) and (pattern is null or correlation like pattern)
      order by pos) e
    limit size);$branch$, coalesce(s::text, 'null'), pgaq_private.ring_source(r, s)), '' order by s))
  from unnest('{0,1,2,3,4,5,null}'::int[]) s
$$;

create or replace function pgaq_private.generate_ring_functions(r pgaq_private.rings) returns void
language plpgsql as $$
declare
  journal constant text := pgaq_private.ring_table(r.id, 'journal') || '_%1$s';
  f record;
begin
  for f in select * from pgaq_private.ring_functions() loop
    execute format('create or replace function pgaq_store.r%s_%s(%s) returns %s language plpgsql %s as %L; '
      'revoke all on function pgaq_store.r%1$s_%2$s from public', r.id, f.name, f.parameters, f.result, f.volatility,
      case f.name
        when 'write_one' then e'#variable_conflict use_variable' || pgaq_private.ring_write_one_body(r)
        when 'read_segment' then pgaq_private.ring_read_segment_body(r)
        when 'read_journal' then format(
          e'declare\n  v bigint;\n  u int8multirange;\nbegin\n  %s\n  if v is not null then reader.version := v; reader.unread := u; end if;\n  return reader;\nend',
          pgaq_private.by_segment('reader.journal',
            'select version, unread into v, u from ' || journal || ' where lane = reader.lane and version > reader.version order by version desc limit 1;'))
        when 'write_journal' then format(e'begin\n  %s\n  return reader;\nend',
          pgaq_private.by_segment('reader.journal', 'insert into ' || journal || ' values (reader.lane, reader.version, reader.unread);'))
      end);
  end loop;
end $$;

-- A binary search for ring_id among these ids, in ascending order. In `call`, %s is the id.
create or replace function pgaq_private.ring_branches(ids int[], call text) returns text
language plpgsql immutable as $$
declare
  half constant int := cardinality(ids) / 2;
begin
  if cardinality(ids) <= 4 then
    return (select string_agg(format(e'if ring_id = %s then return %s; end if;\n', id, format(call, id)), '') from unnest(ids) id);
  end if;
  return format(e'if ring_id <= %s then\n%selse\n%send if;\n',
    ids[half], pgaq_private.ring_branches(ids[:half], call), pgaq_private.ring_branches(ids[half + 1:], call));
end $$;

-- The last branch is dynamic, because an open transaction can see a new ring and the old branches.
create or replace function pgaq_private.generate_ring_branches() returns void
language plpgsql set check_function_bodies = off as $$
declare
  ids constant int[] := array(select id from pgaq_private.rings order by id);
  f record;
begin
  for f in select * from pgaq_private.ring_functions() loop
    execute format('create or replace function pgaq_private.ring_%s(ring_id int, %s) returns %s language plpgsql %s as %L; '
      'revoke all on function pgaq_private.ring_%1$s from public', f.name, f.parameters, f.result, f.volatility,
      format(e'declare\n  answer %s;\nbegin\n%sexecute format(%L, ring_id) into answer using %s;\nreturn answer;\nend', f.result,
        pgaq_private.ring_branches(ids, format('pgaq_store.r%%s_%s(%s)', f.name, f.arguments)),
        format('select * from pgaq_store.r%%s_%s(%s)', f.name,
          (select string_agg('$' || n, ', ') from generate_series(1, cardinality(string_to_array(f.arguments, ','))) n)),
        f.arguments));
  end loop;
end $$;
