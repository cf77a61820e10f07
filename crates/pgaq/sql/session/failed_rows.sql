-- pgaq.failed_rows_LANE: set once this transaction has removed or replaced rows of the lane that a
-- note may cover. Its rollback would bring them back, so it must not free their notes.

create or replace function pgaq_private.has_removed_failed_rows(lane int)
returns boolean language sql stable as $$
  select current_setting('pgaq.failed_rows_' || lane::text, true) is not distinct from 'on'
$$;

create or replace function pgaq_private.begin_removing_failed_rows(lane int)
returns text language sql as $$
  select set_config('pgaq.failed_rows_' || lane::text, 'on', true)
$$;
