/* A gateway's name server. It asks no other. */

#include <arpa/inet.h>
#include <resolv.h>

#include "adapters/network/gateway_private.h"

/* Gives the code of the reply. */
static int look_up(const RfsmVisit *visit, const char *name, const char **address)
{
    RfsmGateway *gateway = visit->gateway;
    const RfsmHost *host = rfsm_host_parse(visit->pool, name, NULL);
    if (!host || host->port || rfsm_host_is_wild(host) || g_hostname_is_ip_address(host->name))
        return ns_r_nxdomain;
    if (rfsm_gateway_is_proxy(gateway, host) || rfsm_gateway_allows(gateway, host))
        *address = rfsm_gateway_stand_in(gateway, host->name);
    else if (rfsm_host_is_loopback(host))
        *address = "127.0.0.1";
    if (!*address)
        rfsm_gateway_refuse(gateway, host);
    return *address ? ns_r_noerror : ns_r_nxdomain;
}

void rfsm_gateway_serve_name(RfsmVisit *visit)
{
    GString *packet = visit->heard;
    const unsigned char *start = (unsigned char *)packet->str, *end = start + packet->len;
    char name[NS_MAXDNAME];
    int length = packet->len > NS_HFIXEDSZ
                     ? dn_expand(start, end, start + NS_HFIXEDSZ, name, sizeof name)
                     : -1;
    if (length < 0 || packet->len < (size_t)length + NS_HFIXEDSZ + NS_QFIXEDSZ)
        return;
    const unsigned char *type = start + NS_HFIXEDSZ + length;
    const char *address = NULL;
    /* To any other question, the name exists and has no such record. */
    int code = !type[0] && type[1] == ns_t_a ? look_up(visit, name, &address) : ns_r_noerror;

    HEADER *head = (HEADER *)g_string_truncate(packet, type + NS_QFIXEDSZ - start)->str;
    *head = (HEADER){.id = head->id,
                     .qr = 1,
                     .aa = 1,
                     .rd = head->rd,
                     .ra = 1,
                     .rcode = code,
                     .qdcount = htons(1),
                     .ancount = htons(address != NULL)};
    if (address) {
        /* The question's name, its type and class, an hour to live, and the address. */
        const uint16_t record[] = {htons(NS_CMPRSFLGS << 8 | NS_HFIXEDSZ),
                                   htons(ns_t_a),
                                   htons(ns_c_in),
                                   0,
                                   htons(3600),
                                   htons(NS_INADDRSZ)};
        const in_addr_t bytes = inet_addr(address);
        g_string_append_len(packet, (const char *)record, sizeof record);
        g_string_append_len(packet, (const char *)&bytes, sizeof bytes);
    }
    sendto(visit->door->socket, packet->str, packet->len, 0, (struct sockaddr *)visit->sender,
           sizeof(struct sockaddr_in));
}
