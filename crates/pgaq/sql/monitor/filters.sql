-- The filters that a search, a redrive, a discard and a count of dead letters share, so that each
-- means the same messages. A null filter lets everything pass.

-- Whether a message's own properties pass. `queue_id` and `consumer` say whose errors are its own,
-- and are asked about only if it `has_failed`.
create or replace function pgaq_private.reads_as(
  f pgaq_private.search, queue_id int, consumer text, has_failed boolean,
  id bigint, original_id bigint, correlation text, key text,
  payload jsonb, bytes bytea, headers jsonb
) returns boolean language sql stable as $$
  select (f.correlation is null or correlation like f.correlation)
    and (f.original_id is null or original_id = f.original_id)
    and (f.needle is null
      or pgaq_private.mentions(
        concat_ws(e'\n', payload, headers, correlation, key, pgaq_private.bytes_as_text(bytes)),
        f.spellings)
      or f.anywhere and (id::text = ltrim(f.needle, '#') or has_failed
        and pgaq_private.mentions(pgaq_private.last_error(queue_id, consumer, id), f.spellings)))
$$;

-- Whether the way in which a dead letter died passes.
create or replace function pgaq_private.died_as(
  f pgaq_private.search, died_in int, id bigint, death pgaq_private.death
) returns boolean language sql stable as $$
  select (f.dead_consumer is null or death.consumer = f.dead_consumer)
    and (f.reason is null or death.reason = f.reason)
    and (f.error_like is null
      or pgaq_private.last_error(died_in, death.consumer, id) like f.error_like)
    and (f.error_group is null or f.error_group =
      pgaq_private.error_group(pgaq_private.last_error(died_in, death.consumer, id), death.reason))
$$;

-- Both, for a dead letter as a search gives it.
create or replace function pgaq_private.is_sought_dead(
  f pgaq_private.search, died_in int, m pgaq.message, death pgaq_private.death
) returns boolean language sql stable as $$
  select pgaq_private.died_as(f, died_in, m.id, death)
    and pgaq_private.reads_as(f, died_in, death.consumer, true,
      m.id, m.original_id, m.correlation, m.key, m.payload, m.bytes, m.headers)
$$;

-- Whether a text holds one of these spellings, in any case. The correlation and the key have the
-- collation "C", under which lower() knows only ASCII.
create or replace function pgaq_private.mentions(haystack text, spellings text[])
returns boolean language sql immutable as $$
  select lower(haystack collate "default") like any(spellings)
$$;

-- LIKE patterns for a text as it is, as it would be inside a JSON string, and as jsonb would space
-- it if it is a piece of JSON.
create or replace function pgaq_private.spellings_of(sought text)
returns text[] language sql stable strict as $$
  select array_agg(distinct '%' || regexp_replace(spelling, e'[%_\\\\]', e'\\\\\\&', 'g') || '%')
  from lower(sought collate "default") plain, unnest(array[
    plain,
    left(substr(to_json(plain)::text, 2), -1),
    regexp_replace(plain, '(":|,(?= *")) *', e'\\1 ', 'g')]) spelling
$$;

-- Bytes are searched as the UTF-8 text that they may be, and otherwise by their ASCII.
create or replace function pgaq_private.bytes_as_text(bytes bytea)
returns text language plpgsql stable strict as $$
begin
  return convert_from(bytes, 'UTF8');
exception when character_not_in_repertoire or untranslatable_character then
  return encode(bytes, 'escape');
end $$;

-- The filters of pgaq.redrive and its kin, checked.
create or replace function pgaq_private.dead_filter(
  queue text, consumer text, reason text, error_like text, correlation text,
  containing text, error_group text
) returns pgaq_private.search language plpgsql stable as $$
declare
  f pgaq_private.search;
begin
  if reason not in ('max_attempts', 'expired', 'rejected', 'given_up', 'dependency') then
    raise exception 'queue "%": no message dies for the reason "%"', queue, reason
      using errcode = 'AQ006',
        hint = 'The reasons are max_attempts, expired, rejected, given_up and dependency.';
  end if;
  f.state := 'dead';
  f.dead_consumer := consumer;
  f.reason := reason;
  f.error_like := error_like;
  f.correlation := correlation;
  f.needle := lower(containing collate "default");
  f.spellings := pgaq_private.spellings_of(containing);
  f.anywhere := true;
  f.error_group := error_group;
  f.after := lower(pgaq_private.all_positions());
  f.deadline := now();
  return f;
end $$;
