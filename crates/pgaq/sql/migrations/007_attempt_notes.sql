-- Attempts are counted in notes; see attempts/notes.sql.

-- A note on the rows of a lane that lie between two positions and were written by certain
-- transactions. A note without attempts is a bookmark.
create type pgaq_private.note as (
  slot int,             -- where it is kept
  lane int,
  first_pos numeric,
  last_pos numeric,
  first_writer bigint,
  last_writer bigint,
  attempts int,         -- how many each row has had, the one under way included
  is_over boolean,      -- somebody has seen that the last of them failed
  at timestamptz        -- when that was seen, or else when the note was written
);

-- All that is noted about one lane.
create type pgaq_private.lane_notes as (
  notes pgaq_private.note[],
  positions nummultirange,  -- those that the notes span
  room int,                 -- how many more notes the lane may have
  bookmark pgaq_private.note
);

-- A row of a queue table, with what its mark and its note add to what it stores.
create type pgaq_private.counted_row as (
  tid tid,
  pos numeric,
  txid bigint,
  delivery bigint,
  stored_failures int,
  failures int,        -- an attempt that is under way counts as one
  is_held boolean,
  is_noted boolean,
  needs_note boolean,  -- a mark would not be enough to count its next attempt
  cause_of_death text,
  due timestamptz,     -- with the retry delay
  failed_at timestamptz
);

-- What a take was asked for; see pgaq_store.take.
create type pgaq_private.request as (
  lane int,
  wanted int,
  mode text,
  only_id bigint,
  pattern text,
  will_wait boolean,
  clock timestamptz,
  me bigint,        -- the transaction's id, if it had written before the take
  in_turn boolean   -- it is selective, or the lane has gated rows, so rows are locked one by one
);

-- What a look at the head of a lane has found.
create type pgaq_private.look as (
  ranges nummultirange,  -- where to go on
  passed nummultirange,  -- the failed rows that cannot be delivered now
  passed_rows int,
  found_rows int,        -- how many can be
  stopped_at numeric     -- where it gave up; null if it found enough, or reached the end
);

create sequence pgaq_private.slots_in_use minvalue 0;
do $$ begin
  for slot in 0..31 loop
    for word in 1..4 loop
      execute format('create sequence pgaq_private.slot_%s_%s minvalue 0', slot, word);
    end loop;
  end loop;
end $$;

-- Release 0.1.0 kept counts in other sequences. Its own function writes them into the rows.
do $$ begin
  if to_regproc('pgaq_private.settle') is not null then
    perform pgaq_private.settle(q, c.lane, pgaq_private.all_positions(), only_dead => false)
    from pgaq_private.queues q, pgaq_private.consumers_of(q) c
    where q.kind <> 'ring' and c.address is null;
  end if;
  -- A new database never had them; see installer_abridge.
  execute (
    select coalesce('drop sequence ' || string_agg(oid::regclass::text, ', '), '') from pg_class
    where relnamespace = 'pgaq_store'::regnamespace
      and relname ~ '^(spare_)?(attempts|notices|blocks)_[0-9]+$');
end $$;
