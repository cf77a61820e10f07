-- Static SQL is a third faster than EXECUTE, so each queue table has its own copy of the
-- functions in store/table. There, pgaq_store.NAME stands for the table's own object: the
-- installer loads that folder as pgaq_store.t1_NAME, and the generator copies it for the others.
--
-- Everywhere else, pgaq_store.NAME is one of these entry points. It is generated, and calls the
-- copy that belongs to its first argument: a queue `q`, or a `table_id`.
--
-- Queue tables are often analysed while empty. So an entry point that `reads` them keeps the
-- planner to indexes, and to plans that are made once. One that only `inserts` need not.
create or replace function pgaq_private.store_entry_points()
returns table (name text, planner text) language sql immutable as $$
  values
    -- put/
    ('put_one', 'inserts'),
    ('put_typed', 'inserts'),
    ('put_batch', 'inserts'),
    ('put_messages', 'inserts'),
    ('put_rows', 'inserts'),
    -- take/
    ('take', 'reads'),
    ('take_next', 'reads'),
    ('take_first', 'reads'),
    ('has_one_in_turn', 'reads'),
    -- receipts/
    ('acknowledge', 'reads'),
    ('extend_leases', 'reads'),
    ('give_back', 'reads'),
    -- move/
    ('abandon_lane', 'reads'),
    ('likely_failures', 'reads'),
    ('make_due', 'reads'),
    ('remove_unprocessed', 'reads'),
    ('store_failures', 'reads'),
    ('take_dead_letters', 'reads'),
    -- cursor/
    ('keep_floor', 'reads'),
    ('live_ranges', 'reads'),
    -- read/
    ('count_by_state', 'reads'),
    ('count_dead', 'reads'),
    ('has_chores', 'reads'),
    ('lanes_present', 'reads'),
    ('search', 'reads'),
    ('inspect', 'reads'),
    ('find', 'reads'),
    ('positions_of', 'reads'),
    ('has_unfinished', 'reads'),
    -- route/
    ('peek_route', 'reads'),
    ('clear_lane', 'reads'),
    ('replay_lane', 'reads'),
    ('with_stamps', 'reads'),
    ('put_parcel', 'inserts'),
    -- sweep/
    ('sweep_retained', 'reads'),
    ('sweep_table', 'reads')
$$;
