-- Static SQL is a third faster than EXECUTE, so each queue table and each ring has its own copy of
-- the functions that touch its tables. store/generate makes the copies from these models:
--
--   store/table        There, pgaq_store.NAME stands for the table's own object. The installer
--                      loads that folder as pgaq_store.t1_NAME, and table 2 gets t2_NAME.
--   store/ring/model   These are named pgaq_store.rN_NAME, and ring 7 gets r7_NAME.
--
-- Everywhere else, pgaq_store.NAME is one of the entry points that are listed here. It is
-- generated, and calls the copy that belongs to its first argument: a queue `q`, a `table_id` or
-- a `ring_id`.

-- The settings that an entry point runs with, for each word in the lists' second column.
create or replace function pgaq_private.store_planner_settings(planner text)
returns text[] language sql immutable as $$
  select case planner
    -- The tables are often analysed while empty. So the planner is kept to indexes, and to plans
    -- that are made once.
    when 'reads' then array[
      'enable_seqscan = off', 'enable_bitmapscan = off', 'jit = off',
      'plan_cache_mode = force_generic_plan']
    -- The same, and the order must come from the index too, so that LIMIT ends the scan.
    when 'reads_in_order' then array[
      'enable_seqscan = off', 'enable_bitmapscan = off', 'jit = off',
      'plan_cache_mode = force_generic_plan', 'enable_sort = off']
    -- An insert has one plan only. If it takes a `table_id`, its entry point is inlined, provided
    -- that each argument is cheap and not volatile. So pass it variables, not calls or subqueries.
    when 'inserts' then '{}'
    -- Its only caller has made the settings already.
    when 'inherits' then '{}'
  end
$$;

-- The entry points of rings.
create or replace function pgaq_private.ring_entry_points()
returns table (name text, planner text) language sql immutable as $$
  values
    ('write_one', 'inserts'),
    ('write_entries', 'inserts'),
    ('read_segment', 'reads_in_order'),
    ('read_journal', 'inherits'),
    ('write_journal', 'inserts')
$$;

-- The entry points of queue tables.
create or replace function pgaq_private.store_entry_points()
returns table (name text, planner text) language sql immutable as $$
  values
    -- put/
    ('put_one', 'inserts'),
    ('put_for_tenant', 'reads'),
    ('put_batch', 'inserts'),
    ('put_messages', 'inserts'),
    ('put_rows', 'inserts'),
    -- take/
    ('take', 'reads'),
    ('take_next', 'reads'),
    ('take_first', 'reads'),
    ('has_one_in_turn', 'reads'),
    ('rows_within_limit', 'reads'),
    -- places/
    ('adopt_leases', 'reads'),
    ('take_next_in_place', 'reads'),
    ('takeable_since', 'reads'),
    -- failures/
    ('count_unstored_failures', 'reads'),
    ('excuse_failed_take', 'reads'),
    ('has_only_rows_of', 'reads'),
    ('likely_failures', 'reads'),
    ('probe_notes', 'reads'),
    ('is_free', 'reads'),
    ('store_failures', 'reads'),
    -- receipts/
    ('acknowledge', 'reads'),
    ('extend_leases', 'reads'),
    ('give_back', 'reads'),
    ('id_by_receipt', 'reads'),
    ('cancel_leases', 'reads'),
    ('release_cancelled', 'reads'),
    -- history/
    ('record_abandoned', 'reads'),
    -- move/
    ('abandon_lane', 'reads'),
    ('make_due', 'reads'),
    ('remove_unprocessed', 'reads'),
    ('take_dead_batch', 'reads'),
    ('yield_or_keep', 'reads'),
    -- cursor/
    ('keep_floor', 'reads'),
    ('live_ranges', 'reads'),
    ('due_ranges', 'reads'),
    -- count/
    ('count_by_state', 'reads'),
    ('count_dead', 'reads'),
    ('count_tenants', 'reads'),
    ('has_chores', 'reads'),
    ('lanes_present', 'reads'),
    -- read/
    ('search', 'reads'),
    ('inspect', 'reads'),
    ('indexed_deaths', 'reads'),
    ('next_unmoved_dead', 'reads'),
    ('dead_letters_of', 'reads'),
    ('awaiting_retry', 'reads'),
    ('alive_among', 'reads'),
    ('find', 'reads'),
    ('missing_from', 'reads'),
    ('positions_of', 'reads'),
    ('has_unfinished', 'reads'),
    ('has_id_past', 'reads'),
    ('next_message_at', 'reads'),
    -- route/
    ('peek_route', 'reads'),
    ('clear_lane', 'reads'),
    ('replay_lane', 'reads'),
    ('with_stamps', 'reads'),
    -- events/
    ('replay_retained', 'reads'),
    -- sweep/
    ('sweep_retained', 'reads'),
    ('sweep_table', 'reads')
$$;
