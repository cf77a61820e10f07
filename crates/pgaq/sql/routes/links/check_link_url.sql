-- The URL itself is never quoted in an error: it may hold a password.
create or replace function pgaq_private.check_link_url(link text, url text) returns void
language plpgsql stable as $$
begin
  if url is null or url !~ '^(postgres(ql)?://|\s*\w+\s*=)' then
    raise exception 'link "%" needs a connection URL', link
      using errcode = 'AQ006', hint = 'Write it as postgresql://user@host:5432/database.';
  -- A password may hold any character, so every colon before an @ counts, unless the @ is in a parameter's value.
  elsif regexp_replace(url, '\?\w+=.*', '') ~ '^\w+://.*:.*@' or url ~ '^\w+://[^/@]*:[^/@]*@'
    or url ~* '(^|[?&\s''])[^=&\s/]*(password|secret|%)[^=&\s/]*\s*='
  then
    raise exception 'the URL of link "%" holds a password, and links store none', link
      using errcode = 'AQ006', hint = 'Leave it out. The daemon finds it in its password file (~/.pgpass) or in PGPASSWORD.';
  elsif length(url) > 2000 then
    raise exception 'the URL of link "%" is past the limit of 2000 characters', link using errcode = 'AQ007', hint = 'Give a shorter one.';
  end if;
end $$;
