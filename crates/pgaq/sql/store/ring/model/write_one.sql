-- The short way into a ring, for one message. It gives the message's id, or null for anything
-- unusual, which pgaq_private.ring_put then sees to. The markers in this folder's comments are
-- explained at pgaq_private.expand_model.
create or replace function pgaq_store.rN_write_one(
  ring_id int, payload jsonb, bytes bytea, correlation text, headers jsonb, id bigint, wait interval
) returns bigint language plpgsql as $$
#variable_conflict use_variable
declare
  segment_size bigint;
  head_sequence regclass;
  allowance bigint;
  head bigint;
  pos bigint;
  segment int;
begin
  -- 1. Keep a resize out, and read the ring's settings if they admit this message.
  if not (pgaq_private.reads_committed()
    and pg_try_advisory_xact_lock_shared(pgaq_private.lock_class('ring'), ring_id))
  then
    return null;
  end if;
  select r.segment_size, r.head, pg_sequence_last_value(r.allowance), pg_sequence_last_value(r.head)
  into segment_size, head_sequence, allowance, head
  from pgaq_private.rings r
  where r.id = ring_id
    and pgaq_private.ring_bytes(payload, bytes, headers, correlation) <= r.max_message_bytes
    and (wait is null or not pgaq_private.is_small_ring(r.capacity));

  -- 2. Take a position, if one is known to fit. Another writer may take the last such one first.
  pos := case
    when head < allowance and pgaq_private.announce_writer(ring_id, head)
    then nextval(head_sequence)
  end;
  if (pos <= allowance) is not true then
    if pos is null then
      return null;
    end if;
    perform pgaq_private.ring_make_room(r, array[pos], 1, clock_timestamp() + wait)
    from pgaq_private.rings r where r.id = ring_id;
  end if;

  -- 3. Insert. A null segment is one that is closed, and then the spill table must do.
  id := coalesce(id, pgaq_private.new_id());
  segment := case
    when pgaq_private.ring_segment_is_open(ring_id, pgaq_private.ring_segment(segment_size, pos))
    then pgaq_private.ring_segment(segment_size, pos)
  end;
  -- <if alternate>
  if pgaq_private.counter_value('pgaq_store.rN_switched') = 0 then
  begin
  -- </if alternate>
    -- <each segment>
    if segment = 0 then
      insert into pgaq_store.rN_main_0
      values (pos, id, clock_timestamp(), payload, bytes, headers, correlation);
      return id;
    end if;
    -- </each segment>
  -- <if alternate>
  exception when disk_full then
    perform pgaq_private.switch_to_alternate(ring_id, sqlerrm);
  end;
  end if;
  -- <each segment>
  if segment = 0 then
    insert into pgaq_store.rN_alternate_0
    values (pos, id, clock_timestamp(), payload, bytes, headers, correlation);
    return id;
  end if;
  -- </each segment>
  -- </if alternate>
  insert into pgaq_store.rN_spill
  values (pos, id, clock_timestamp(), payload, bytes, headers, correlation);
  return id;
end $$;
