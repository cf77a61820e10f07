-- The positions at which a take may find what it wants. It is inlined.
--
-- Ask again before each search of a take: when a key's first message has been moved away, the next
-- one may lie outside the earlier answer.
create or replace function pgaq_store.ranges_to_search(
  q pgaq_private.queues, the_lane int, c pgaq_private.cursor,
  only_id bigint, pattern text, clock timestamptz
) returns nummultirange language sql as $$
  select case
    when only_id is not null then pgaq_store.positions_of(q, the_lane, array[only_id])
    when pattern is null and c.keys is null then c.ranges
    when pattern is null then c.ranges + pgaq_store.key_heads(the_lane, c, clock)
    -- Any member of a group may be the one that matches, and not only its head.
    when q.grouped and pgaq_private.sets_rows_aside(c) then pgaq_private.all_positions()
    else pgaq_store.with_correlation(
      the_lane, c.ranges + pgaq_store.key_heads(the_lane, c, clock), pattern)
  end
$$;
