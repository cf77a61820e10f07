-- Whether a cursor's probe saw this writer's rows. One that committed since must wait for the next
-- probe, or it could overtake its elders. A writer from the future was restored from a dump.
create or replace function pgaq_private.is_seen(txid bigint, unseen int8multirange, me bigint) returns boolean
language sql stable as $$
  select not txid <@ unseen or txid = me or txid >= txid_snapshot_xmax(txid_current_snapshot())
$$;
