package pgaq.jms;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;

import jakarta.jms.ConnectionFactory;
import jakarta.jms.JMSContext;
import jakarta.jms.Queue;
import jakarta.jms.Topic;
import jakarta.jms.XAConnectionFactory;
import java.util.Hashtable;
import java.util.Map;
import java.util.UUID;
import javax.naming.ConfigurationException;
import javax.naming.Context;
import javax.naming.InitialContext;
import javax.naming.NameNotFoundException;
import javax.naming.NamingException;
import javax.naming.Reference;
import javax.naming.StringRefAddr;
import org.apache.naming.java.javaURLContextFactory;
import org.junit.jupiter.api.Test;

class JndiTest extends JmsCase {
    private static Context standalone(String url) throws NamingException {
        return new InitialContext(new Hashtable<>(Map.of(
                Context.INITIAL_CONTEXT_FACTORY, PgaqInitialContextFactory.class.getName(), Context.PROVIDER_URL, url,
                Context.SECURITY_PRINCIPAL, TestDatabase.OWNER, Context.SECURITY_CREDENTIALS, TestDatabase.PASSWORD)));
    }

    private static Reference resource(Class<?> type, Map<String, String> attributes) {
        Reference resource = new Reference(type.getName(), PgaqObjectFactory.class.getName(), null);
        attributes.forEach((name, value) -> resource.add(new StringRefAddr(name, value)));
        return resource;
    }

    private static void assertCarries(Object body, Object factory, Object queue) {
        try (JMSContext context = ((ConnectionFactory) factory).createContext()) {
            context.createProducer().send((Queue) queue, (java.io.Serializable) body);
            assertEquals(body, context.createConsumer((Queue) queue).receiveBody(body.getClass(), PATIENCE));
        }
    }

    @Test
    void aProgramLooksUpOraclesNames() throws Exception {
        Context names = standalone(TestDatabase.unpooled("jndi").getUrl());
        assertCarries("hello", names.lookup("QueueConnectionFactory"), names.lookup("Queues/" + queue()));
        assertEquals(new PgaqTopic("news"), names.lookup("Topics/news"));
        assertInstanceOf(XAConnectionFactory.class, names.lookup("XAConnectionFactory"));
        assertThrows(NameNotFoundException.class, () -> names.lookup("news"));
        names.close();
        assertThrows(ConfigurationException.class, () -> standalone("jdbc:oracle:thin:@db"));
    }

    @Test
    void tomcatsDirectoryMakesTheResources() throws Exception {
        Context names = new InitialContext(
                new Hashtable<>(Map.of(Context.INITIAL_CONTEXT_FACTORY, javaURLContextFactory.class.getName())));
        names.bind("shop", TestDatabase.POOL);
        names.bind("factory", resource(ConnectionFactory.class,
                Map.of("dataSource", "shop", "allowedClasses", "com.shop.*, java.util.UUID")));
        names.bind("orders", resource(Queue.class, Map.of("destination", queue().getQueueName())));
        names.bind("news", resource(Topic.class, Map.of("destination", "news")));
        names.bind("nameless", resource(Queue.class, Map.of()));

        assertCarries(UUID.randomUUID(), names.lookup("factory"), names.lookup("orders"));
        assertEquals(new PgaqTopic("news"), names.lookup("news"));
        assertThrows(ConfigurationException.class, () -> names.lookup("nameless"));
    }
}
