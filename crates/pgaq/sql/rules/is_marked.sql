-- A row keeps the id of the last transaction that locked or deleted it in its xmax, also when that
-- transaction rolled back. So a row that is still there and is marked has been delivered: the
-- attempt is either under way or has failed.
create or replace function pgaq_private.is_marked(xmax xid)
returns boolean language sql immutable as $$
  select xmax <> '0'
$$;

-- Whether a row that is due may have failures beyond those in its `failures` column, or come from
-- a lease that ran out.
create or replace function pgaq_private.may_have_failed(xmax xid, leased_until timestamptz)
returns boolean language sql immutable as $$
  select pgaq_private.is_marked(xmax) or leased_until is not null
$$;

-- Whether this transaction has locked the row, outside any savepoint.
create or replace function pgaq_private.is_own_mark(xmax xid)
returns boolean language sql stable as $$
  select xmax = pg_current_xact_id_if_assigned()::xid
$$;
