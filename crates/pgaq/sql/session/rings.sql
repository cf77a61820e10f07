-- What a transaction has done to rings. Each setting ends with the transaction, or with the
-- savepoint under which it was made.
--
--   pgaq.ring_entered_RING   It has announced itself as a writer.
--   pgaq.ring_moved_RING     The lowest position from which it has moved a reader.
--   pgaq.ring_read_LANE      It has been given messages as this reader.
--   pgaq.ring_journaled      It has appended to a journal, and so found room on the disk.

create or replace function pgaq_private.has_entered_ring(ring_id int)
returns boolean language sql stable as $$
  select current_setting('pgaq.ring_entered_' || ring_id::text, true) is not distinct from 'on'
$$;

create or replace function pgaq_private.save_entered_ring(ring_id int)
returns text language sql as $$
  select set_config('pgaq.ring_entered_' || ring_id::text, 'on', true)
$$;

-- Null if it has moved none, and so sees every reader where that reader was last committed.
create or replace function pgaq_private.ring_moved_from(ring_id int)
returns bigint language sql stable as $$
  select nullif(current_setting('pgaq.ring_moved_' || ring_id::text, true), '')::bigint
$$;

create or replace function pgaq_private.save_ring_move(ring_id int, from_position bigint)
returns text language sql as $$
  select set_config('pgaq.ring_moved_' || ring_id::text,
    least(pgaq_private.ring_moved_from(ring_id), from_position)::text, true)
$$;

create or replace function pgaq_private.has_read_ring(lane int)
returns boolean language sql stable as $$
  select current_setting('pgaq.ring_read_' || lane::text, true) is not distinct from 'on'
$$;

create or replace function pgaq_private.save_read_ring(lane int)
returns text language sql as $$
  select set_config('pgaq.ring_read_' || lane::text, 'on', true)
$$;

create or replace function pgaq_private.has_journaled()
returns boolean language sql stable as $$
  select current_setting('pgaq.ring_journaled', true) is not distinct from 'on'
$$;

create or replace function pgaq_private.save_journaled()
returns text language sql as $$
  select set_config('pgaq.ring_journaled', 'on', true)
$$;
