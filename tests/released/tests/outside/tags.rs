use usher_shared::model::tags;

#[test]
fn the_tag_constants_keep_their_values() {
    for (constant, key) in [
        (tags::MANAGED_BY, "usher:managed-by"),
        (tags::MODE, "usher:mode"),
        (tags::BALANCERS, "usher:balancers"),
        (tags::ENABLE_ZONE, "usher:enable-zone"),
        (tags::REGISTER_TIMEOUT, "usher:register-timeout"),
        (tags::DRAIN_TIMEOUT, "usher:drain-timeout"),
        (tags::GRACE, "usher:grace"),
        (tags::HEALTH_GATE, "usher:health-gate"),
        (tags::ON_UNHEALTHY, "usher:on-unhealthy"),
        (tags::MIN_HEALTHY, "usher:min-healthy"),
        (tags::HEALTH_CHECK_TYPE, "usher:health-check-type"),
        (tags::FIX_HEALTH_CHECK_TYPE, "usher:fix-health-check-type"),
        (tags::ON_VOLUME_FAILURE, "usher:on-volume-failure"),
        (tags::VOLUME, "usher:volume:"),
        (tags::SUBNETS, "usher:subnets"),
        (tags::MEMBERS, "usher:members"),
    ] {
        assert_eq!(constant, key);
    }
}
