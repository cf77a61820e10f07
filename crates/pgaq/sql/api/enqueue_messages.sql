create or replace function pgaq.enqueue_messages(
  queue text,
  messages pgaq.new_message[],
  source text default null,
  source_seq bigint default null,
  wait interval default '0'
) returns setof bigint language plpgsql as $$
declare
  id constant bigint := case
    when cardinality(messages) = 1 and (messages[1]).bytes is not null
      and (messages[1]).payload is not null and (source, source_seq) is null
    then pgaq_gate.enqueue_exact(queue, messages[1])
  end;
  ids bigint[];
begin
  if id is not null then
    return next id;
    return;
  end if;
  ids := pgaq_gate.conform_and_put(queue, messages, source, source_seq, wait);
  return query select unnest(ids);
end $$;

comment on function pgaq.enqueue_messages is $doc$
Adds messages that each have their own properties, and gives their ids in order.

Build each message with `make_message`. A duplicate's id is null. `source_seq` is the number of the
first message, and the others follow it. The right and the errors are those of `enqueue`. A batch
holds at most 10,000 messages, and if one is refused, none is added.
$doc$;
