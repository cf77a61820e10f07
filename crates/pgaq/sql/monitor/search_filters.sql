-- Whether a message holds this lower-case text, in any case.
create or replace function pgaq_private.mentions(needle text, payload jsonb, bytes bytea, headers jsonb, correlation text, key text)
returns boolean language sql stable as $$
  select needle is null
    or strpos(lower(concat_ws(e'\n', payload, headers, correlation, key, encode(bytes, 'escape')) collate "default"), needle) > 0
$$;

-- Whether a dead letter passes the filters that redrive has too.
create or replace function pgaq_private.died_as(f pgaq_private.search, died_in int, death pgaq_private.death, id bigint)
returns boolean language sql stable as $$
  select (f.dead_consumer is null or death.consumer = f.dead_consumer) and (f.reason is null or death.reason = f.reason)
    and (f.error_like is null or pgaq_private.last_error(died_in, death.consumer, id) like f.error_like)
$$;
