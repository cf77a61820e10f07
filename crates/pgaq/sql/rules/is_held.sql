-- Whether an open transaction, this one included, holds a row. It takes no lock. A mark that a
-- transaction shares with its own savepoint is no transaction id, and reads as not held. So the
-- answer is good for showing a state or passing over a row, but only a lock makes a row one's own.
create or replace function pgaq_private.is_held(xmax xid)
returns boolean language sql stable as $$
  select pgaq_private.is_marked(xmax)
    and pgaq_private.is_running(pgaq_private.full_txid(xmax::text::bigint))
$$;

-- The transaction id with these low 32 bits that is nearest to the present.
create or replace function pgaq_private.full_txid(low_bits bigint)
returns bigint language sql stable as $$
  select txid_snapshot_xmax(txid_current_snapshot())
    + (low_bits - txid_snapshot_xmax(txid_current_snapshot()))::bit(32)::int
$$;

-- Whether a transaction or subtransaction is open. The number need not be a real one.
create or replace function pgaq_private.is_running(txid bigint)
returns boolean language plpgsql stable as $$
declare
  snapshot constant txid_snapshot := txid_current_snapshot();
  -- More transactions than this do not begin while none ends.
  newest constant bigint := txid_snapshot_xmax(snapshot) + 10000;
begin
  if txid < txid_snapshot_xmin(snapshot) then
    return false;
  elsif txid < txid_snapshot_xmax(snapshot) then
    -- What one has done that committed a moment ago is not in sight yet, so it has not failed.
    return case txid_status(txid)
      when 'in progress' then true
      when 'committed'
        then not txid_visible_in_snapshot(txid, snapshot) and pgaq_private.reads_committed()
      else false
    end;
  elsif pgaq_private.reads_committed() then
    return txid < newest;
  end if;
  -- An old snapshot cannot tell, and asking about a number that is not in use yet is an error.
  begin
    return txid_status(txid) is not distinct from 'in progress';
  exception when invalid_parameter_value then
    return false;
  end;
end $$;

-- Whether a transaction had committed by this statement's snapshot.
create or replace function pgaq_private.has_committed(txid bigint)
returns boolean language sql as $$
  select case when txid between 3 and txid_snapshot_xmax(txid_current_snapshot()) - 1
    then txid_status(txid) is not distinct from 'committed' else false end
$$;
