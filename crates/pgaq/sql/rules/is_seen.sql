-- Whether a cursor's probe saw the rows of this writer. One that committed since must wait for the
-- next probe, or it could overtake its elders. `me` is this transaction.
--
-- A row that can be seen although its writer is still running, or yet to come, was restored from a
-- dump. It was there for the probe too.
create or replace function pgaq_private.is_seen(txid bigint, unseen int8multirange, me bigint)
returns boolean language sql stable as $$
  select not txid <@ unseen
    or txid = me
    or not txid_visible_in_snapshot(txid, txid_current_snapshot())
$$;
