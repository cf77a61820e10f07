-- The queue of this name, if the caller has the right: 'enqueue', 'dequeue', 'manage',
-- 'dequeue or manage' or 'any'. Nearly every definer function starts here.
create or replace function pgaq_private.open_queue(queue text, privilege text)
returns pgaq_private.queues language plpgsql stable as $$
declare
  q pgaq_private.queues;
begin
  select * into q from pgaq_private.queues where name = queue;
  if not found then
    raise exception 'queue "%" does not exist', left(queue, pgaq_gate.limit_of('name_length'))
      using errcode = 'AQ001', hint =
        'Names are case-sensitive. pgaq.queues lists them, and pgaq.create_queue makes one.';
  end if;

  -- Whoever acts on a queue must know it as it is. The two broad rights are asked for by reports,
  -- which are right as of their snapshot.
  if not pgaq_private.reads_committed() then
    if privilege not in ('any', 'dequeue or manage') then
      perform pgaq_private.require_current(q);
    end if;
  end if;

  if pgaq_private.may(q.rights, privilege) is not true then
    raise exception 'role "%" lacks % on queue "%"', pgaq_private.caller(),
      case privilege when 'any' then 'every right' else format('the %s right', privilege) end, queue
      using errcode = 'insufficient_privilege',
        hint = 'The owner of pgaq gives it with pgaq.grant_queue.';
  end if;
  return q;
end $$;
