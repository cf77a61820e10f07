package pgaq.jms;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import jakarta.jms.Destination;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageFormatException;
import jakarta.jms.MessageNotReadableException;
import jakarta.jms.MessageNotWriteableException;
import java.util.Collections;
import java.util.Enumeration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** A message with no body, and the header fields and properties of all the others. */
class PgaqMessage implements Message {
    private final Map<String, Object> properties = new LinkedHashMap<>();
    private String id;
    private long timestamp;
    private String correlation;
    private Destination replyTo;
    private Destination destination;
    private int deliveryMode = DEFAULT_DELIVERY_MODE;
    private boolean redelivered;
    private String type;
    private long expiration;
    private long deliveryTime;
    private int priority = DEFAULT_PRIORITY;
    private boolean propertiesAreReadOnly;
    private boolean bodyIsReadOnly;
    /** The session that received it, if any. */
    private PgaqSession session;

    Kind kind() {
        return Kind.NONE;
    }

    /** The body as {@link #getBody} gives it, or null if there is none. */
    Object body() throws JMSException {
        return null;
    }

    final Map<String, Object> properties() {
        return properties;
    }

    final PgaqSession session() {
        return session;
    }

    /** Makes it a message as a consumer gets it. */
    final void receivedBy(PgaqSession receiver) {
        session = receiver;
        propertiesAreReadOnly = true;
        bodyIsReadOnly = true;
    }

    final void makeBodyReadOnly() {
        bodyIsReadOnly = true;
    }

    final void requireWritable() throws MessageNotWriteableException {
        if (bodyIsReadOnly) {
            throw new MessageNotWriteableException("the body is read-only until clearBody() is called");
        }
    }

    final void requireReadable() throws MessageNotReadableException {
        if (!bodyIsReadOnly) {
            throw new MessageNotReadableException("the body is write-only until reset() is called");
        }
    }

    @Override
    public void acknowledge() throws JMSException {
        if (session != null) {
            session.acknowledge();
        }
    }

    @Override
    public void clearBody() {
        bodyIsReadOnly = false;
    }

    @Override
    public <T> T getBody(Class<T> wanted) throws JMSException {
        Object body = body();
        if (body != null && !wanted.isInstance(body)) {
            throw new MessageFormatException("the body is no " + wanted.getName());
        }
        return wanted.cast(body);
    }

    @SuppressWarnings("rawtypes") // as the interface has it
    @Override
    public boolean isBodyAssignableTo(Class wanted) throws JMSException {
        try {
            getBody((Class<?>) wanted);
            return true;
        } catch (MessageFormatException e) {
            return false;
        }
    }

    @Override
    public String getJMSMessageID() {
        return id;
    }

    @Override
    public void setJMSMessageID(String id) {
        this.id = id;
    }

    @Override
    public long getJMSTimestamp() {
        return timestamp;
    }

    @Override
    public void setJMSTimestamp(long timestamp) {
        this.timestamp = timestamp;
    }

    @Override
    public String getJMSCorrelationID() {
        return correlation;
    }

    @Override
    public void setJMSCorrelationID(String correlation) {
        this.correlation = correlation;
    }

    @Override
    public Destination getJMSReplyTo() {
        return replyTo;
    }

    @Override
    public void setJMSReplyTo(Destination replyTo) {
        this.replyTo = replyTo;
    }

    @Override
    public Destination getJMSDestination() {
        return destination;
    }

    @Override
    public void setJMSDestination(Destination destination) {
        this.destination = destination;
    }

    @Override
    public int getJMSDeliveryMode() {
        return deliveryMode;
    }

    @Override
    public void setJMSDeliveryMode(int deliveryMode) {
        this.deliveryMode = deliveryMode;
    }

    @Override
    public boolean getJMSRedelivered() {
        return redelivered;
    }

    @Override
    public void setJMSRedelivered(boolean redelivered) {
        this.redelivered = redelivered;
    }

    @Override
    public String getJMSType() {
        return type;
    }

    @Override
    public void setJMSType(String type) {
        this.type = type;
    }

    @Override
    public long getJMSExpiration() {
        return expiration;
    }

    @Override
    public void setJMSExpiration(long expiration) {
        this.expiration = expiration;
    }

    @Override
    public long getJMSDeliveryTime() {
        return deliveryTime;
    }

    @Override
    public void setJMSDeliveryTime(long deliveryTime) {
        this.deliveryTime = deliveryTime;
    }

    @Override
    public int getJMSPriority() {
        return priority;
    }

    @Override
    public void setJMSPriority(int priority) {
        this.priority = priority;
    }

    // ISO 8859-1 has a character for each byte, so any bytes come back as they were.
    @Override
    public byte[] getJMSCorrelationIDAsBytes() {
        return correlation == null ? null : correlation.getBytes(ISO_8859_1);
    }

    @Override
    public void setJMSCorrelationIDAsBytes(byte[] bytes) {
        correlation = bytes == null ? null : new String(bytes, ISO_8859_1);
    }

    @Override
    public void clearProperties() {
        properties.clear();
        propertiesAreReadOnly = false;
    }

    @Override
    public boolean propertyExists(String name) {
        return properties.containsKey(name);
    }

    @Override
    public Enumeration<String> getPropertyNames() {
        return Collections.enumeration(List.copyOf(properties.keySet()));
    }

    @Override
    public Object getObjectProperty(String name) {
        return properties.get(name);
    }

    @Override
    public void setObjectProperty(String name, Object value) throws JMSException {
        if (name == null || name.isEmpty()) {
            throw new IllegalArgumentException("a property needs a name");
        } else if (propertiesAreReadOnly) {
            throw new MessageNotWriteableException("the properties are read-only until clearProperties() is called");
        } else if (!Values.isProperty(value)) {
            throw new MessageFormatException("a property cannot be a " + value.getClass().getName());
        }
        properties.put(name, value);
    }

    @Override
    public boolean getBooleanProperty(String name) throws JMSException {
        return Values.toBoolean(properties.get(name));
    }

    @Override
    public void setBooleanProperty(String name, boolean value) throws JMSException {
        setObjectProperty(name, value);
    }

    @Override
    public byte getByteProperty(String name) throws JMSException {
        return Values.toByte(properties.get(name));
    }

    @Override
    public void setByteProperty(String name, byte value) throws JMSException {
        setObjectProperty(name, value);
    }

    @Override
    public short getShortProperty(String name) throws JMSException {
        return Values.toShort(properties.get(name));
    }

    @Override
    public void setShortProperty(String name, short value) throws JMSException {
        setObjectProperty(name, value);
    }

    @Override
    public int getIntProperty(String name) throws JMSException {
        return Values.toInt(properties.get(name));
    }

    @Override
    public void setIntProperty(String name, int value) throws JMSException {
        setObjectProperty(name, value);
    }

    @Override
    public long getLongProperty(String name) throws JMSException {
        return Values.toLong(properties.get(name));
    }

    @Override
    public void setLongProperty(String name, long value) throws JMSException {
        setObjectProperty(name, value);
    }

    @Override
    public float getFloatProperty(String name) throws JMSException {
        return Values.toFloat(properties.get(name));
    }

    @Override
    public void setFloatProperty(String name, float value) throws JMSException {
        setObjectProperty(name, value);
    }

    @Override
    public double getDoubleProperty(String name) throws JMSException {
        return Values.toDouble(properties.get(name));
    }

    @Override
    public void setDoubleProperty(String name, double value) throws JMSException {
        setObjectProperty(name, value);
    }

    @Override
    public String getStringProperty(String name) throws JMSException {
        return Values.toText(properties.get(name));
    }

    @Override
    public void setStringProperty(String name, String value) throws JMSException {
        setObjectProperty(name, value);
    }

    @Override
    public String toString() {
        return "JMS " + kind().label() + " message " + id;
    }
}
