-- XMLType's constructor and methods. The bodies are strings, so that they load on a server that was
-- built without XML.

create or replace function sys.xmltype(xmldata text)
returns sys.xmltype language sql stable as $$ select xmlparse(document xmldata)::sys.xmltype $$;

create or replace function sys.getstringval(self xml)
returns text language sql immutable as $$ select self::text $$;

create or replace function sys.getclobval(self xml)
returns text language sql immutable as $$ select self::text $$;

create or replace function sys.existsnode(self xml, xpath text)
returns int language sql immutable as $$ select xpath_exists(xpath, self)::int $$;
