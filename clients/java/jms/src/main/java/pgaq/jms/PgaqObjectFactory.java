package pgaq.jms;

import jakarta.jms.Queue;
import jakarta.jms.Topic;
import java.util.Hashtable;
import javax.naming.ConfigurationException;
import javax.naming.Context;
import javax.naming.InitialContext;
import javax.naming.Name;
import javax.naming.NamingException;
import javax.naming.RefAddr;
import javax.naming.Reference;
import javax.naming.spi.ObjectFactory;
import javax.sql.DataSource;

/**
 * Makes the JNDI resources of a server such as Tomcat. A queue or topic has the attribute {@code destination}. A
 * connection factory has {@code dataSource}, which is the JNDI name of one, and may have {@code allowedClasses}.
 */
public final class PgaqObjectFactory implements ObjectFactory {
    @Override
    public Object getObjectInstance(Object object, Name name, Context context, Hashtable<?, ?> environment)
            throws NamingException {
        if (!(object instanceof Reference resource)) {
            return null;
        } else if (Queue.class.getName().equals(resource.getClassName())) {
            return new PgaqQueue(required(resource, "destination"));
        } else if (Topic.class.getName().equals(resource.getClassName())) {
            return new PgaqTopic(required(resource, "destination"));
        }
        String sourceName = required(resource, "dataSource");
        if (!(new InitialContext(environment).lookup(sourceName) instanceof DataSource source)) {
            throw new ConfigurationException(sourceName + " is no DataSource");
        }
        PgaqConnectionFactory factory = new PgaqConnectionFactory(source);
        if (resource.get("allowedClasses") != null) {
            factory.setAllowedClasses(required(resource, "allowedClasses").strip().split("\\s*,\\s*"));
        }
        return factory;
    }

    private static String required(Reference resource, String attribute) throws NamingException {
        RefAddr value = resource.get(attribute);
        if (value == null) {
            throw new ConfigurationException("a " + resource.getClassName() + " needs the attribute " + attribute);
        }
        return value.getContent().toString();
    }
}
