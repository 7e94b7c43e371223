/* SPDX-License-Identifier: GPL-2.0 */
/* The loaded pack's maps, from a test. */
#pragma once

#include <cstring>
#include <optional>
#include <system_error>
#include <type_traits>

#include <lbm/test/packets.h>

namespace lbm::test
{

inline lbm_test_map *find_map(const std::string &name, size_t key_size, size_t value_size)
{
	if (lbm_test_map *map = lbm_test_map_find(name.c_str(), key_size, value_size))
		return map;
	if (!key_size)
		throw std::invalid_argument("the pack has no ring buffer " + name);
	throw std::invalid_argument("the pack has no map " + name + " with keys of " +
				    std::to_string(key_size) + " bytes and values of " +
				    std::to_string(value_size));
}

/* A hash or an array. A per-CPU map has one processor. */
template <typename Key, typename Value> class Map
{
	static_assert(std::is_trivially_copyable_v<Key> && std::is_trivially_copyable_v<Value>);

public:
	explicit Map(std::string its_name) : name(std::move(its_name))
	{
	}

	std::optional<Value> get(const Key &key) const
	{
		const Value *value = find(key);

		return value ? std::optional(*value) : std::nullopt;
	}

	void set(const Key &key, const Value &value) const
	{
		if (long err = lbm_test_map_update(map(), &key, &value))
			throw std::system_error(-err, std::generic_category(), "map " + name);
	}

	/* Returns whether it was there. */
	bool erase(const Key &key) const
	{
		return !lbm_test_map_delete(map(), &key);
	}

	std::vector<std::pair<Key, Value>> items() const
	{
		std::vector<std::pair<Key, Value>> all;

		for (Key key; !lbm_test_map_next_key(map(), all.empty() ? nullptr : &key, &key);)
			all.emplace_back(key, *find(key));
		return all;
	}

private:
	std::string name;

	lbm_test_map *map() const
	{
		return find_map(name, sizeof(Key), sizeof(Value));
	}

	const Value *find(const Key &key) const
	{
		return static_cast<const Value *>(lbm_test_map_lookup(map(), &key));
	}
};

/* Takes the records out of a ring buffer, as Bytes or as the struct that they are. */
template <typename Record = Bytes> std::vector<Record> drain(const std::string &ring)
{
	if constexpr (std::is_same_v<Record, Bytes>) {
		std::vector<Bytes> all;
		auto keep = [](void *to, const void *record, size_t size) {
			auto *bytes = static_cast<const uint8_t *>(record);

			static_cast<std::vector<Bytes> *>(to)->emplace_back(bytes, bytes + size);
		};

		lbm_test_map_drain(find_map(ring, 0, 0), keep, &all);
		return all;
	} else {
		std::vector<Record> all;

		for (const Bytes &bytes : drain<Bytes>(ring)) {
			if (bytes.size() != sizeof(Record))
				throw std::length_error(ring + " has a record of " +
							std::to_string(bytes.size()) + " bytes");
			std::memcpy(&all.emplace_back(), bytes.data(), sizeof(Record));
		}
		return all;
	}
}

}
