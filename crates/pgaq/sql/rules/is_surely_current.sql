-- Whether a catalog row that this statement sees needs no closer look: the snapshot is new, or
-- nobody has changed or locked the row. A fast path leaves any other row to the general path,
-- where pgaq_private.require_current decides.
create or replace function pgaq_private.is_surely_current(xmax xid)
returns boolean language sql stable as $$
  select not pgaq_private.is_marked(xmax) or pgaq_private.reads_committed()
$$;
