-- Oracle names a subscriber or recipient by an *agent*: a name, an address `[schema.]queue[@link]`,
-- or both.

-- An agent's parts, as pgaq names them. One with a `to_queue` is a route. One whose address is the
-- queue itself consumes here, as does one without an address.
create or replace function pgaq_oracle.parse_agent(
  q pgaq_oracle.queue, agent sys.aq$_agent, out name text, out to_queue text, out link text
) language plpgsql stable as $$
declare
  -- It is split at the first @ that is outside double quotes.
  address constant text[] := regexp_match(agent.address, '^((?:"[^"]*"|[^"@])*)(?:@(.*))?$');
begin
  name := pgaq_oracle.agent_name(agent.name);
  if agent.protocol <> 0 then
    perform pgaq_oracle.unsupported(q.name, 'an agent''s protocol other than 0',
      'Address a queue: [schema.]queue[@link].');
  elsif agent.address <> '' then
    to_queue := pgaq_oracle.native_queue_name(address[1]);
    link := pgaq_oracle.link_name(address[2]);
  end if;
  if to_queue = q.name and link is null then
    to_queue := null;
  end if;
  if name is null and to_queue is null then
    perform pgaq_oracle.fail(24047,
      format('queue "%s": the agent has neither a name nor another queue''s address', q.name),
      'Give it one.');
  end if;
end $$;

-- An agent's name, checked and folded; null if it has none. Oracle allows 128 characters.
create or replace function pgaq_oracle.agent_name(written text)
returns text language plpgsql immutable as $$
begin
  if written !~ '^("[^"]{1,128}"|[[:alpha:]][[:alnum:]_$#]{0,127}|)$' then
    perform pgaq_oracle.fail(24047, format('invalid agent name %s', pgaq_oracle.excerpt(written)),
      'Use letters, digits, _, $ and #, or put the name in double quotes.');
  end if;
  return pgaq_oracle.fold(nullif(written, ''));
end $$;

create or replace function pgaq_oracle.agent_in_words(agent sys.aq$_agent)
returns text language sql stable as $$
  select concat_ws(' at ', agent.name, agent.address)
$$;

-- The consumer of pgaq's that stands for an agent, and whether it subscribes; nulls if none does.
create or replace function pgaq_oracle.find_agent(
  q pgaq_oracle.queue, agent sys.aq$_agent, out name text, out subscribed boolean
) language plpgsql stable as $$
declare
  parsed constant record := pgaq_oracle.parse_agent(q, agent);
begin
  if parsed.to_queue is null then
    select s.name, s.subscribed into name, subscribed from pgaq.subscribers s
    where s.queue = q.name and s.name = parsed.name and s.address is null;
  else
    select p.name, p.subscribed into name, subscribed from pgaq.propagations p
    where p.queue = q.name and p.to_queue = parsed.to_queue
      and (p.link, p.to_consumer) is not distinct from (parsed.link, parsed.name);
  end if;
end $$;

-- The name in pgaq of an agent that must be a subscriber.
create or replace function pgaq_oracle.subscriber_name(q pgaq_oracle.queue, agent sys.aq$_agent)
returns text language plpgsql stable as $$
declare
  consumer record;
begin
  perform pgaq_oracle.require_multiple_consumers(q);
  consumer := pgaq_oracle.find_agent(q, agent);
  if consumer.subscribed is not true then
    perform pgaq_oracle.fail(24035,
      format('%s is not a subscriber of queue "%s"', pgaq_oracle.agent_in_words(agent), q.name),
      'user_queue_subscribers lists them.');
  end if;
  return consumer.name;
end $$;
