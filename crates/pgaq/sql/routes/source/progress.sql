-- A route's *progress*: the last batch that is known to have arrived, its token, and the totals.

-- A route starts at batch 0, with its key as its token. The table is small but full of dead rows,
-- so the planner is kept to its index.
create or replace function pgaq_private.progress_of(r pgaq_private.routes)
returns pgaq_private.route_progress language plpgsql stable
set enable_seqscan = off set enable_bitmapscan = off as $$
begin
  return coalesce(
    (select p from pgaq_private.route_progress p where route_id = r.id order by batch desc limit 1),
    row(r.id, 0, r.key, 0, 0, 0, null, 0)::pgaq_private.route_progress);
end $$;

-- Adds a batch to a locked route's progress. A null `next_batch` means the next in line, and a null
-- `next_token` keeps the token.
create or replace function pgaq_private.store_progress(
  r pgaq_private.routes, next_batch bigint, next_token uuid,
  accepted bigint, rejected bigint, bytes bigint
) returns void language plpgsql set enable_seqscan = off as $$
#variable_conflict use_variable
declare
  previous constant pgaq_private.route_progress := pgaq_private.progress_of(r);
begin
  -- One row that was updated for each batch would get slower and slower under an old snapshot.
  delete from pgaq_private.route_progress where route_id = r.id and batch = previous.batch;
  insert into pgaq_private.route_progress (
    route_id, batch, token, messages, rejected, bytes, at, rejected_in_a_row)
  values (
    r.id, coalesce(next_batch, previous.batch + 1), coalesce(next_token, previous.token),
    previous.messages + accepted, previous.rejected + rejected, previous.bytes + bytes,
    clock_timestamp(),
    case when accepted = 0 then previous.rejected_in_a_row + rejected else 0 end);
end $$;
