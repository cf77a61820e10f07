-- History is only ever appended to, and its space comes back by TRUNCATE.
--
-- The simple way is one table, from which old rows are deleted. But that needs a daemon, doubles
-- the writes, and leaves dead rows that no vacuum can remove while a snapshot is open. So the table
-- has 16 partitions, the segments, which all queues share. A sequence for each says what it is for,
-- since every transaction must see that at once, whatever its snapshot:
--
--   above 0   its rows are needed until this time, in seconds since 1970
--   below 0   minus the transaction that has set about truncating it
--   0         it is empty
--
-- A writer needs a segment that lasts as long as its queue's history. One that it claims lasts half
-- as long again, so each length of history keeps about four segments in use.

create or replace function pgaq_private.history_counter(segment int)
returns regclass language sql stable as $$
  select ('pgaq_private.history_' || segment::text || '_until')::regclass
$$;

create or replace function pgaq_private.history_segments()
returns table (segment int, until bigint) language sql as $$
  select segment, coalesce(pg_sequence_last_value(pgaq_private.history_counter(segment)), 0)
  from generate_series(0, 15) segment
$$;

-- The segments that a reader must look in. Nobody is truncating these, so it waits for no lock.
create or replace function pgaq_private.history_segments_in_use()
returns int[] language sql as $$
  select array_agg(segment) from pgaq_private.history_segments()
  where until > date_part('epoch', clock_timestamp())
$$;

-- Whether a segment may be claimed or truncated. The margin lets a reader that has just found it in
-- use get its lock first.
create or replace function pgaq_private.history_segment_is_idle(until bigint)
returns boolean language sql as $$
  select case
    when until < 0 then not pgaq_private.is_running(-until)
    else until < date_part('epoch', clock_timestamp() - interval '1 second')
  end
$$;

-- How long what is recorded about a queue's messages is kept. Even without history, a job's
-- progress must be seen, and a worker must learn that its job was cancelled.
create or replace function pgaq_private.kept_for(history interval)
returns interval language sql immutable as $$
  select coalesce(nullif(history, interval '0'), interval '1 hour')
$$;
