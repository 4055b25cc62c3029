/*
 * Who a caller is, and what proves it. Nothing here speaks to a peer: src/rpc and src/http do.
 *
 *   keys, hmac, random            master keys, and signing with them
 *   tokens, delegation            YARN's three tokens, and delegation tokens
 *   credentials                   the files in which tokens travel
 *   digest_md5, digest_fields,    SASL with a token
 *   digest_layer
 *   kerberos, sasl_gssapi         Kerberos, and SASL with a ticket
 *   sasl_layer                    the protection that either leaves behind
 *   user_name, name_rules         from a name or a principal to a user
 *   groups, system_groups         a user's groups
 *   acl, machine_list             Hadoop's lists of users and of hosts
 *   password, hadoop_lookup       passwords, and the JVM that is asked what only Java knows
 */
#pragma once
