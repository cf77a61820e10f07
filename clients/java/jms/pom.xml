<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>pgaq</groupId>
    <artifactId>pgaq-java</artifactId>
    <version>0.2.0</version>
  </parent>
  <artifactId>pgaq-jms</artifactId>
  <description>A Jakarta Messaging 3.1 provider for pgaq</description>

  <properties>
    <jms.version>3.1</jms.version>
  </properties>

  <dependencies>
    <dependency>
      <groupId>jakarta.jms</groupId>
      <artifactId>jakarta.jms-api</artifactId>
      <version>3.1.0</version>
    </dependency>
  </dependencies>

  <build>
    <resources>
      <resource>
        <directory>src/main/resources</directory>
        <filtering>true</filtering>
      </resource>
    </resources>
  </build>
</project>
