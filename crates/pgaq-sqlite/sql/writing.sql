-- A program writes with `insert into pgaq_enqueue`. Each rule of a write is in this trigger.
-- RAISE takes only a literal before SQLite 3.47, so the errors cannot name the ring.

-- Each ring with its two ends. Its last message is never deleted, so that gives its position.
create view pgaq_ring_ends as
select r.*,
  coalesce((select max(position) from pgaq_messages where ring_id = r.id), 0) as write_position,
  (select min(position) from pgaq_readers where ring_id = r.id) as slowest_position
from pgaq_rings r;

-- Old messages make way 32 at a time. One at a time, every commit would write their page too.
drop trigger if exists pgaq_trim;
create trigger pgaq_trim after insert on pgaq_messages when new.position % 32 = 0
begin
  delete from pgaq_messages
  where ring_id = new.ring_id
    and position <= new.position - (select capacity from pgaq_rings where id = new.ring_id);
end;

-- The columns from `priority` on are there to be refused by name.
create view pgaq_enqueue (
  queue, payload, headers, correlation, source, source_seq,
  priority, delay, run_at, expiration, key, recipients
) as
select null, null, null, null, null, null, null, null, null, null, null, null where 0;

create trigger pgaq_enqueue_row instead of insert on pgaq_enqueue
begin
  select case
    when r.id is null then raise(abort, 'AQ001: there is no ring of that name')
    when new.priority <> 0 then raise(abort, 'AQ016: a ring has no priority')
    when coalesce(new.delay, new.run_at) is not null
      then raise(abort, 'AQ016: a ring has no delay or run_at')
    when new.expiration is not null then raise(abort, 'AQ016: a ring has no expiration')
    when new.key is not null then raise(abort, 'AQ016: a ring has no key')
    when new.recipients is not null then raise(abort, 'AQ016: a ring has no recipients')
    when r.writing_held then raise(abort, 'AQ003: the ring is held for writing')

    when r.holds_bytes and typeof(new.payload) <> 'blob'
      then raise(abort, 'AQ005: the ring holds bytes, and the payload is not a blob')
    when not r.holds_bytes
      and (typeof(new.payload) in ('blob', 'null') or not json_valid(new.payload))
      then raise(abort, 'AQ005: the payload is not JSON text')
    when new.headers is not null and (
      typeof(new.headers) <> 'text'
      or case when json_valid(new.headers) then json_type(new.headers) end is not 'object')
      then raise(abort, 'AQ006: the headers are not a JSON object')
    when length(cast(new.payload as blob))
      + coalesce(length(cast(new.headers as blob)), 0)
      + coalesce(length(cast(new.correlation as blob)), 0) > r.max_message_bytes
      then raise(abort, 'AQ007: the message is larger than the ring''s max_message_bytes')

    when typeof(new.source_seq) <> case when new.source is null then 'null' else 'integer' end
      then raise(abort, 'AQ006: source and a whole number as source_seq go together')
    when new.source is not null and new.source_seq <= (
      select source_seq from pgaq_feeders where ring_id = r.id and source = new.source)
      then raise(ignore)

    when r.write_position - r.slowest_position >= r.capacity
      then raise(abort, 'AQ201: the ring is full')
  end
  from (select 1) left join pgaq_ring_ends r on r.name = new.queue;

  -- The stamp travels as microseconds since 1970, which 50 bits keep within any calendar.
  -- With a SELECT in place of VALUES, SQLite would pass each row through a temporary table.
  insert into pgaq_messages (ring_id, position, stamp, enqueued_at, headers, correlation, payload)
  values (
    (select id from pgaq_rings where name = new.queue),
    (select write_position + 1 from pgaq_ring_ends where name = new.queue),
    random() & ((1 << 50) - 1), julianday('now'), new.headers, new.correlation,
    case typeof(new.payload) when 'blob' then new.payload else cast(new.payload as text) end);

  -- An upsert, since the caller's own OR IGNORE would override an OR REPLACE here.
  insert into pgaq_feeders (ring_id, source, source_seq)
  select id, new.source, new.source_seq from pgaq_rings
  where new.source is not null and name = new.queue
  on conflict (ring_id, source) do update set source_seq = excluded.source_seq;
end;
