-- Takes q's dead letters out of its exception queues, and gives them in batches: all that pass the
-- filters, or only those with these `ids`. With `consumers`, the others' dead letters stay.
create or replace function pgaq_private.take_dead_letters(
  q pgaq_private.queues, ids bigint[], f pgaq_private.search, consumers text[]
) returns table (batch pgaq_private.delivery[]) language plpgsql as $$
declare
  e pgaq_private.queues;
  rest nummultirange;
begin
  -- 1. The dead that still lie in the queue join the others.
  perform pgaq_private.move_dead(q, ids);

  -- 2. Each exception queue gives them up.
  for e in select * from pgaq_private.exception_queues_of(q) loop
    rest := case
      when ids is null then pgaq_private.all_positions()
      else pgaq_store.positions_of(e, e.lane, ids)
    end;
    loop
      batch := pgaq_store.take_dead_batch(e, q.id, rest, f, consumers);
      exit when batch is null;
      if not pgaq_private.reads_committed() then
        perform pgaq_private.require_current(e);  -- A purge leaves the rows where they were.
      end if;
      return next;
      -- The last position stays: several consumers' dead letters of one message share theirs.
      rest := rest * nummultirange(numrange((batch[cardinality(batch)]).pos, null));
    end loop;
  end loop;
end $$;
