package pgaq.jms;

import static org.junit.jupiter.api.Assertions.assertEquals;

import jakarta.jms.MessageListener;
import jakarta.persistence.Entity;
import jakarta.persistence.EntityManager;
import jakarta.persistence.Id;
import jakarta.persistence.PostPersist;
import java.util.ArrayList;
import java.util.List;
import java.util.logging.Level;
import java.util.logging.Logger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.jms.core.JmsTemplate;
import org.springframework.orm.jpa.JpaTransactionManager;
import org.springframework.orm.jpa.LocalContainerEntityManagerFactoryBean;
import org.springframework.orm.jpa.SharedEntityManagerCreator;
import org.springframework.orm.jpa.persistenceunit.PersistenceManagedTypes;
import org.springframework.orm.jpa.vendor.HibernateJpaVendorAdapter;
import org.springframework.transaction.support.TransactionSynchronization;
import org.springframework.transaction.support.TransactionSynchronizationManager;
import org.springframework.transaction.support.TransactionTemplate;

class JpaTest extends SpringCase {
    private final LocalContainerEntityManagerFactoryBean jpa = new LocalContainerEntityManagerFactoryBean();
    private EntityManager entities;
    private JpaTransactionManager manager;
    private JmsTemplate jms;

    @Entity(name = "invoice")
    static class Invoice {
        @Id
        private String customer;
        private transient Runnable onInsert = () -> { };

        Invoice() {
        }

        Invoice(String customer) {
            this.customer = customer;
        }

        @PostPersist
        void inserted() {
            onInsert.run();
        }
    }

    @BeforeEach
    void startHibernate() throws Exception {
        sql("create table invoice (customer text primary key)");
        jpa.setDataSource(TestDatabase.POOL);
        jpa.setJpaVendorAdapter(new HibernateJpaVendorAdapter());
        jpa.setManagedTypes(PersistenceManagedTypes.of(Invoice.class.getName()));
        jpa.afterPropertiesSet();
        entities = SharedEntityManagerCreator.createSharedEntityManager(jpa.getObject());
        manager = new JpaTransactionManager(jpa.getObject());
        jms = new JmsTemplate(factory);
        jms.setSessionTransacted(true);
    }

    @AfterEach
    void stopHibernate() throws Exception {
        jpa.destroy();
        sql("drop table invoice");
    }

    /** Hibernate calls an entity back from within the commit, after Spring's beforeCompletion. */
    @Test
    void anEntityCallbackSendsInTheTransactionWithNoWarning() throws Exception {
        List<String> warnings = new ArrayList<>();
        Logger log = Logger.getLogger("pgaq.jms");
        Level level = log.getLevel();
        log.setLevel(Level.WARNING);
        log.setFilter(warning -> warnings.add(warning.getMessage()));
        try {
            Invoice invoice = new Invoice("ann");
            invoice.onInsert = () -> jms.convertAndSend(queue, "ann");
            new TransactionTemplate(manager).executeWithoutResult(status -> entities.persist(invoice));
        } finally {
            log.setFilter(null);
            log.setLevel(level);
        }
        assertEquals(List.of(), warnings);
        assertEquals("ann", sql("select customer from invoice"));
        assertEquals("ann", waiting(queue));
    }

    /** Hibernate writes only at the commit, which is where a duplicate fails. */
    @Test
    void entitiesCommitWithWhatIsSentAndReceived() throws Exception {
        for (String customer : List.of("undone", "ann")) {
            new TransactionTemplate(manager).executeWithoutResult(status -> {
                entities.persist(new Invoice(customer));
                jms.convertAndSend(queue, customer);
                assertEquals(1L, entities.createNativeQuery("select count(*) from pgaq.messages(?1)")
                        .setParameter(1, queue).getSingleResult());
                if ("undone".equals(customer)) {
                    status.setRollbackOnly();
                }
            });
        }
        new TransactionTemplate(manager).executeWithoutResult(status ->
                TransactionSynchronizationManager.registerSynchronization(new TransactionSynchronization() {
                    @Override
                    public void afterCommit() {
                        jms.convertAndSend(queue, "bob");
                    }
                }));
        assertEquals("ann bob", waiting(queue));

        PgaqListenerContainer container = new PgaqListenerContainer();
        container.setConnectionFactory(factory);
        container.setTransactionManager(manager);
        container.setDestinationName(queue);
        container.setErrorHandler(error -> { });
        container.setMessageListener((MessageListener) message ->
                entities.persist(new Invoice(Errors.get(() -> message.getBody(String.class)))));
        container.afterPropertiesSet();
        container.start();
        try {
            await("3 org.postgresql.util.PSQLException: ERROR: duplicate key value violates unique constraint "
                    + "\"invoice_pkey\"", () -> death(queue, "ann"));
            await("", () -> waiting(queue));
            assertEquals("ann bob", sql("select string_agg(customer, ' ' order by customer) from invoice"));
        } finally {
            container.shutdown();
        }
    }
}
