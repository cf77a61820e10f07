-- A recipient list as names of pgaq's consumers.
create or replace function pgaq_oracle.recipients(q pgaq_oracle.queue, agents sys.aq$_agent[])
returns text[] language plpgsql as $$
declare
  agent sys.aq$_agent;
  name text;
  names text[] := '{}'::text[];
begin
  perform pgaq_oracle.require_multiple_consumers(q);
  foreach agent in array array_remove(agents, null) loop
    name := pgaq_oracle.recipient(q, agent);
    if name = any(names) then
      perform pgaq_oracle.fail(25232,
        format('queue "%s": recipient %s is listed twice', q.name, name), 'List each agent once.');
    end if;
    names := names || name;
  end loop;
  return names;
end $$;

-- An address gets a route on its first use, which takes only the messages that name it.
create or replace function pgaq_oracle.recipient(q pgaq_oracle.queue, agent sys.aq$_agent)
returns text language plpgsql as $$
declare
  parsed constant record := pgaq_oracle.parse_agent(q, agent);
  route text;
begin
  if parsed.to_queue is null then
    return parsed.name;
  end if;
  route := (pgaq_oracle.find_agent(q, agent)).name;
  if route is null then
    route := pgaq.propagate(
      q.name, parsed.to_queue, parsed.link, parsed.name, enabled => false, subscribed => false);
  end if;
  return route;
end $$;
