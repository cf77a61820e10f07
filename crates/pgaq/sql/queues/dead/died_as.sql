-- Whether a dead letter passes the filters that a search and a redrive share. A null filter lets
-- everything pass.
create or replace function pgaq_private.died_as(
  died_in int, id bigint, death pgaq_private.death, consumer text, reason text, error_like text
) returns boolean language sql stable as $$
  select (consumer is null or death.consumer = consumer)
    and (reason is null or death.reason = reason)
    and (error_like is null or pgaq_private.last_error(died_in, death.consumer, id) like error_like)
$$;
